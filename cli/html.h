/* cli/html.h: the HTML report, one file that needs no other. The caller frees the data. */
#pragma once
#include "common/file.h"

struct diff;
struct selection;

/* The page's pickers offer every metric and thread that the selection's profile holds. */
struct bytes html_report(const struct selection *selection);
/* The same page with the rows of `diff`, which compares the two selections. */
struct bytes html_diff(const struct selection *old, const struct selection *new,
		       const struct diff *diff);
