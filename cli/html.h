/* cli/html.h: the HTML report, one file that needs no other. The caller frees the data. */
#pragma once
#include "common/file.h"

struct diff;
struct selection;
struct source_search;

/* The page's pickers offer every metric and thread that the selection's profile holds. */
struct bytes html_report(const struct selection *selection);
/* The same page for a diff. `search` finds the new version's sources, and may be NULL. */
struct bytes html_diff(const struct diff *diff, const struct source_search *search);
