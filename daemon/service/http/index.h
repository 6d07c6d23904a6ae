/* daemon/service/http/index.h: the page that lists the stored services, or one service's windows.
 */
#pragma once
#include "daemon/service/http/query.h"
#include "formats/pprof/overview.h"

#include <stdio.h>

/* `windows` is what query_windows() gave for the query. For one service, each has an
 * overview. */
void web_index_print(FILE *out, const struct window_query *query, const window_list *windows,
		     const struct overview *overviews);
