/* cli/diff.h: the forms in which `sleepy diff` prints a comparison. */
#pragma once
#include "analysis/diff.h"
#include "cli/scene.h"

struct diff_view {
	const struct diff *diff;
	const struct scene *old,
		*new; /* For their sources; output goes to the new one's terminal. */
	size_t top;
	bool shows_echoes; /* JSON and CSV always do. */
};

void diff_print_text(const struct diff_view *view);
void diff_print_json(const struct diff_view *view);
void diff_print_csv(const struct diff_view *view);

/* Why `--fail-above` failed, in one line. */
void diff_describe_rise(const struct diff *diff, const struct diff_row *row, double percent,
			struct error *out);
