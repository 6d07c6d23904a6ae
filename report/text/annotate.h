/* report/text/annotate.h: the parts of `sleepy annotate`. */
#pragma once
#include "analysis/annotate.h"
#include "report/report.h"

struct annotate_view {
	const struct selection_options *options;
	const struct report *report;
	size_t context;	  /* Lines or instructions around each that has time. */
	bool has_context; /* If not, short functions are shown whole. */
};

void annotate_source(const struct annotate_view *view, const struct annotated_function *function);
/* Prints nothing if it fails: when the binary is gone, or is not the one that was recorded. */
MUST_CHECK bool annotate_assembly(const struct annotate_view *view,
				  const struct annotated_function *function, struct error *err);

/* What both print. */
void annotate_heading(const struct annotate_view *view, const struct annotated_function *function);
void annotate_column_titles(const struct annotate_view *view, const char *rest);
/* Without a cost, the numbers are blank. The text may be anybody's, and hold tabs. */
void annotate_row(const struct annotate_view *view, struct cost cost, const char *margin,
		  const char *text, enum style style);
/* Stands for rows that are left out. */
void annotate_gap(const struct annotate_view *view);
/* How much context a function of so many rows gets. */
size_t annotate_context(const struct annotate_view *view, size_t rows);
