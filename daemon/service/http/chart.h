/* daemon/service/http/chart.h: one service's time over a range of its windows, as a picture whose
 * bars lead to their reports. */
#pragma once
#include "daemon/service/http/query.h"
#include "formats/pprof/overview.h"

#include <stdio.h>

/* There is at least one window, and an overview for each. */
void chart_print(FILE *out, const struct window_query *query, const window_list *windows,
		 const struct overview *overviews);
