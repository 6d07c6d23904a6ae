/* cli/html.h: the HTML report, one file that needs no other. The caller frees the data. */
#pragma once
#include "common/file.h"

struct diff;
struct selection;
struct source_search;

/* The page's pickers offer the metrics and threads that the selection holds. `search` may be NULL.
 */
struct bytes html_report(const struct selection *selection, const struct source_search *search);
/* The same page for a diff, with the new version's sources. */
struct bytes html_diff(const struct diff *diff, const struct source_search *search);
