/* report/diff_view.h: the forms in which `sleepy diff` prints a comparison. */
#pragma once
#include "analysis/diff/diff.h"
#include "report/report.h"
#include "report/terminal/quantity.h"

struct diff_view {
	const struct diff *diff;
	const struct report *old,
		*new; /* For their sources; output goes to the new one's terminal. */
	size_t top;
	bool shows_echoes; /* JSON and CSV always do. */
};

void diff_print_text(const struct diff_view *view);
void diff_print_json(const struct diff_view *view);
void diff_print_csv(const struct diff_view *view);

/* The parts of the text. */
struct quantity diff_amount(const struct diff *diff, const char *sign, int64_t value);
struct quantity diff_change(const struct diff *diff, int64_t delta);
/* Such as `solver.f90:20->22`. The caller frees it. */
NEVER_NULL char *diff_position(const struct diff_row *row);
void diff_print_header(const struct diff_view *view);

/* Why `--fail-above` failed, or what its pass is worth, in one line. */
void diff_describe_gate(const struct diff *diff, struct error *out);
