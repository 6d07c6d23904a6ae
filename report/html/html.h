/* report/html/html.h: the HTML report, one file that needs no other. The caller frees the data. */
#pragma once
#include "common/file.h"

struct diff;
struct selection;
struct selection_options;
struct source_search;

void html_prepare(struct selection_options *options); /* Before the selection is read. */

/* The page's pickers offer the metrics and threads that the selection holds. */
struct bytes html_report(const struct selection *selection,
			 const struct selection_options *options);
/* The same page for a diff. `search` finds the new version's sources, and may be NULL. */
struct bytes html_diff(const struct diff *diff, const struct source_search *search);
