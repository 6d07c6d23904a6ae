/* daemon/service/http/reader.h: reads stored windows for a subprocess that starts as the
 * collector's user. Their content is their owner's choice, so it is decoded with that user's rights
 * and no more. A child that keeps the collector's rights opens each. */
#pragma once
#include "daemon/service/http/query.h"
#include "formats/pprof/overview.h"
#include "formats/profile/profile.h"

/* Gives up root's rights for good. The caller has no other child until it stops the reader. */
MUST_CHECK bool web_reader_start(const char *folder, const window_list *windows, uid_t owner,
				 int *opener, struct error *err);
void web_reader_stop(int *opener); /* Accepts -1. */
/* By its place in the list. *out stays NULL if it has just expired, or is no window after all. */
MUST_CHECK bool web_reader_read(int opener, size_t index, struct profile **out, struct error *err);

/* Takes those out of query_windows()'s list of one service that end before the query's range, and
 * fills in an overview for each of the others. That stays zero for one that cannot be read, or is
 * of a release that stored none and would take too long. Starts a reader. */
MUST_CHECK bool web_reader_survey(const char *folder, const struct window_query *query,
				  window_list *windows, struct overview *overviews,
				  struct error *err);
