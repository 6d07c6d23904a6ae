/* daemon/service/http/report.h: stored windows as one profile, or as the HTML report. For a
 * subprocess that starts as the collector's user, and gives up root's rights for good. */
#pragma once
#include "daemon/service/http/query.h"

enum report_form { REPORT_PPROF, REPORT_HTML };

/* The query names a service. Writes nothing if no window matches it. */
MUST_CHECK bool web_report_write(const char *folder, const struct window_query *query,
				 enum report_form form, int output, struct error *err);
