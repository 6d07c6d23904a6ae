/* daemon/service/http/survey.h: what the list of a service's windows shows of each. */
#pragma once
#include "daemon/service/http/query.h"
#include "formats/pprof/overview.h"

/* Takes those out of query_windows()'s list of one service that end before the query's range, and
 * fills in an overview for each of the others. That stays zero for one that cannot be read, or is
 * of a release that stored none and would take too long. Starts a store_reader. */
MUST_CHECK bool survey_windows(const char *folder, const struct window_query *query,
			       window_list *windows, struct overview *overviews, struct error *err);
