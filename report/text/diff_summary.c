/* A diff in words: its amounts and places, and the header that sums it up. */
#include "common/cleanup.h"
#include "common/text.h"
#include "report/diff_view.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Sampled times are all in seconds, so that a column can be read at a glance. */
struct quantity diff_amount(const struct diff *diff, const char *sign, int64_t value)
{
	struct quantity quantity;
	double unit_seconds = (double)unit_nanoseconds(diff->unit) / SECOND_NS;
	double largest = unit_seconds * (double)MAX(diff->old_total, diff->new_total);
	if (unit_seconds > 0 && !diff->has_calls)
		snprintf(quantity.text, sizeof quantity.text, "%s%.*f s", sign,
			 largest < 0.01 ? 6 : 3, (double)value * unit_seconds);
	else
		snprintf(quantity.text, sizeof quantity.text, "%s%.28s", sign,
			 quantity_of(value, diff->unit).text);
	return quantity;
}

struct quantity diff_change(const struct diff *diff, int64_t delta)
{
	return diff_amount(diff, delta > 0 ? "+" : "", delta);
}

char *diff_position(const struct diff_row *row)
{
	const char *file = text_base_name(row->file);
	if (!row->old_line && !row->new_line)
		return xstrdup(file);
	if (row->old_line && row->new_line && row->old_line != row->new_line)
		return xasprintf("%s:%" PRId64 "->%" PRId64, file, row->old_line, row->new_line);
	return xasprintf("%s:%" PRId64, file, row->new_line ?: row->old_line);
}

static void describe_pass(const struct diff *diff, struct error *out)
{
	double limit = diff->options.fail_above,
	       hidden = 100 * diff->whole.margin / fabs((double)diff->old_total);
	if (!isfinite(hidden))
		error_set(out, "passed: no rise of more than %g%%", limit);
	else if (hidden <= limit)
		error_set(out, "passed: no rise of more than %g%%; noise could hide %.1f%% at most",
			  limit, hidden);
	else
		error_set(out,
			  "passed, but noise could hide a rise of %.1f%%, which is more than the "
			  "limit of %g%%; record longer runs, or more",
			  hidden, limit);
}

void diff_describe_gate(const struct diff *diff, struct error *out)
{
	const struct diff_row *row = diff_failure(diff);
	if (!row) {
		describe_pass(diff, out);
		return;
	}
	AUTO_FREE char *position = row->function ? diff_position(row) : xstrdup("");
	error_set(out, "%.300s%s%s rose by %s, more than %g%% of the old total of %s%s",
		  row->function ?: "the total", *position ? " at " : "", position,
		  diff_amount(diff, "", row->delta).text, diff->options.fail_above,
		  diff_amount(diff, "", diff->old_total).text,
		  isnan(row->margin) ? "; how much of that is noise is not known" : "");
}

static void print_side(const struct diff_view *view, const char *label, struct diff_side side,
		       int64_t total, int64_t calls)
{
	const struct diff *diff = view->diff;
	double samples = 0;
	for (size_t i = 0; i < side.run_count; i++)
		samples += (double)MAX(side.runs[i].metric.observations, 0);
	char runs[48] = "", basis[64] = "";
	if (side.run_count > 1)
		snprintf(runs, sizeof runs, ", the mean of %zu runs", side.run_count);
	if (samples > 0 && samples < (double)INT64_MAX && strcmp(diff->metric, "samples") != 0)
		snprintf(basis, sizeof basis, ", from %s sample%s",
			 quantity_of((int64_t)samples, "count").text, samples == 1 ? "" : "s");
	if (diff->has_calls && !metric_is_calls(&side.runs->metric))
		snprintf(basis, sizeof basis, ", in %s call%s", quantity_of(calls, "count").text,
			 calls == 1 ? "" : "s");
	terminal_note(&view->new->terminal, label, "%s: %s %s%s%s", side.name,
		      diff_amount(diff, "", total).text, diff->metric, runs, basis);
}

/* That the old version's source has changed is to be expected. */
static void warn_of_new_source(const struct diff_view *view)
{
	ARRAY_FOREACH(row, view->diff->rows) {
		if (view->diff->options.by_function || !row->significant || !row->new ||
		    row->is_echo)
			continue;
		const struct source_file *file = sources_find(view->new->sources, row->file);
		if (source_state_warning(file->state)) {
			terminal_note(&view->new->terminal, "Warning:", "%s: %s %s",
				      view->diff->new.name, file->path,
				      source_state_warning(file->state));
			return;
		}
	}
}

void diff_print_header(const struct diff_view *view)
{
	const struct diff *diff = view->diff;
	const struct diff_row *whole = &diff->whole;
	print_side(view, "Old:", diff->old, diff->old_total, whole->old_calls);
	print_side(view, "New:", diff->new, diff->new_total, whole->new_calls);
	if (diff->old.scale > 0)
		terminal_note(&view->new->terminal, "Scaled:",
			      "the old amounts by %.3g, as if both sides had been recorded for "
			      "equally long",
			      diff->old.scale);
	char share[32] = "";
	if (diff->old_total > 0)
		snprintf(share, sizeof share, " (%+.1f%%)",
			 100 * (double)whole->delta / (double)diff->old_total);
	bool is_filtered = whole->old != diff->old_total || whole->new != diff->new_total;
	terminal_note(&view->new->terminal, "Change:", "%s%s%s%s",
		      diff_change(diff, whole->delta).text, share,
		      is_filtered ? " in what the filters leave" : "", diff_verdict(diff));
	AUTO_FREE char *crowding = diff_crowding_note(diff);
	if (crowding)
		terminal_note(&view->new->terminal, "Crowded:", "%s", crowding);
	for (size_t i = 0; i < diff->warnings.count; i++)
		terminal_note(&view->new->terminal, "Warning:", "%s", diff->warnings.items[i]);
	warn_of_new_source(view);
	fputc('\n', view->new->terminal.out);
}
