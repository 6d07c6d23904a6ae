#include "analysis/diff/diff.h"

#include "analysis/diff/echo.h"
#include "analysis/diff/pairing.h"
#include "analysis/diff/remarks.h"
#include "common/cleanup.h"

#include <math.h>
#include <string.h>

/* What a row is made from. */
struct measures {
	const struct measure *old, *new;
};

struct comparison {
	struct diff *diff;
	struct table old, new;
	ARRAY(struct measures) measures; /* One for each row. */
};

static const struct measure nothing;

/* Times are brought to the finest unit among them. */
static bool agree_on_unit(struct diff *diff, struct diff_side side, struct error *err)
{
	for (size_t i = 0; i < side.run_count; i++) {
		const struct metric *metric = &side.runs[i].metric;
		int64_t ours = unit_nanoseconds(diff->unit),
			theirs = unit_nanoseconds(metric->unit);
		if (strcmp(metric->name, diff->metric) != 0 ||
		    (strcmp(metric->unit, diff->unit) != 0 && !(ours && theirs)))
			return error_set(
				err, "%s has %s in %s, which cannot be compared with %s in %s",
				side.name, metric->name, metric->unit, diff->metric, diff->unit);
		diff->has_calls &= metric->has_calls;
		if (theirs < ours)
			diff->unit = metric->unit;
	}
	return true;
}

static void add_row(struct comparison *comparison, const struct table_function *old,
		    const struct table_function *new, struct diff_row row, struct measures measures)
{
	row.function = (new ?: old)->name;
	row.file = (new ?: old)->file;
	row.old_function = (old ?: new)->name;
	row.old_file = (old ?: new)->file;
	ARRAY_PUSH(comparison->diff->rows, row);
	ARRAY_PUSH(comparison->measures, measures);
}

static void add_line_rows(struct comparison *comparison)
{
	ARRAY_FOREACH(at, comparison->old.lines) {
		struct table_line *line = *at, *partner = line->partner;
		line->row = comparison->diff->rows.count;
		if (partner)
			partner->row = line->row;
		const struct table_function *other =
			partner ? partner->function : line->function->partner;
		add_row(comparison, line->function, other,
			(struct diff_row){ .old_line = line->line,
					   .new_line = line->other_line,
					   .pairing = line->is_paired ? line->pairing
								      : DIFF_OLD_ONLY },
			(struct measures){ &line->measure,
					   partner ? &partner->measure : &nothing });
	}
	ARRAY_FOREACH(at, comparison->new.lines) {
		struct table_line *line = *at;
		if (line->partner)
			continue;
		line->row = comparison->diff->rows.count;
		add_row(comparison, line->function->partner, line->function,
			(struct diff_row){ .old_line = line->other_line,
					   .new_line = line->line,
					   .pairing = line->is_paired ? line->pairing
								      : DIFF_NEW_ONLY },
			(struct measures){ &nothing, &line->measure });
	}
}

static void add_function_rows(struct comparison *comparison)
{
	ARRAY_FOREACH(at, comparison->old.functions) {
		const struct table_function *function = *at, *partner = function->partner;
		struct diff_row row = { .old_line = function->start_line,
					.pairing = DIFF_OLD_ONLY };
		if (partner) {
			row.new_line = partner->start_line;
			row.pairing = row.new_line == row.old_line ? DIFF_SAME : DIFF_MOVED;
		}
		add_row(comparison, function, partner, row,
			(struct measures){ &function->measure,
					   partner ? &partner->measure : &nothing });
	}
	ARRAY_FOREACH(at, comparison->new.functions)
		if (!(*at)->partner)
			add_row(comparison, NULL, *at,
				(struct diff_row){ .new_line = (*at)->start_line,
						   .pairing = DIFF_NEW_ONLY },
				(struct measures){ &nothing, &(*at)->measure });
}

/* Absurd values are cut to where their difference still fits. */
static int64_t mean_of(double sum, struct diff_side side)
{
	const double largest = (double)(INT64_MAX / 4);
	return llround(fmax(fmin(sum / (double)side.run_count, largest), -largest));
}

/* What was called at all is not rounded away. */
static int64_t calls_of(const struct measure *measure, struct diff_side side)
{
	double calls = measure->entered != 0 ? measure->entered : measure->made;
	return calls > 0 ? MAX(mean_of(calls, side), 1) : 0;
}

static void judge_row(const struct diff *diff, const struct noise *noise, struct measures measures,
		      struct diff_row *row)
{
	row->old = mean_of(measures.old->sum, diff->old);
	row->new = mean_of(measures.new->sum, diff->new);
	row->old_self = mean_of(measures.old->self, diff->old);
	row->new_self = mean_of(measures.new->self, diff->new);
	row->old_calls = calls_of(measures.old, diff->old);
	row->new_calls = calls_of(measures.new, diff->new);
	row->delta = row->new - row->old;
	row->margin = noise_margin(noise, measures.old, measures.new);
	row->significant = fabs((double)row->delta) > row->margin;
}

static void judge_rows(const struct comparison *comparison)
{
	struct diff *diff = comparison->diff;
	struct measures whole = { &comparison->old.whole, &comparison->new.whole };
	size_t tested = 1, telling = 1; /* The whole is tested too. */
	ARRAY_FOREACH(measures, comparison->measures)
		tested += measures->old->sum != 0 || measures->new->sum != 0;
	struct noise noise = noise_of(diff->old, whole.old, diff->new, whole.new, tested);
	ARRAY_FOREACH(measures, comparison->measures)
		telling += noise_can_tell(&noise, measures->old, measures->new);
	noise_allow_for_runs(&noise, telling);

	for (size_t i = 0; i < comparison->measures.count; i++)
		judge_row(diff, &noise, comparison->measures.items[i], &diff->rows.items[i]);
	judge_row(diff, &noise, whole, &diff->whole);
	diff->old_total = mean_of(comparison->old.total, diff->old);
	diff->new_total = mean_of(comparison->new.total, diff->new);
}

static int larger_first(int64_t left, int64_t right)
{
	return (left < right) - (left > right);
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;
	int order = larger_first(llabs(a->delta), llabs(b->delta));
	order = order
			?: larger_first(llabs(a->new_self - a->old_self),
					llabs(b->new_self - b->old_self));
	order = order ?: larger_first(a->new, b->new);
	order = order ?: strcmp(a->function, b->function);
	order = order ?: strcmp(a->file, b->file);
	return order ?: larger_first(b->new_line, a->new_line) ?: larger_first(b->old_line, a->old_line);
}

static void rank_rows(struct diff *diff)
{
	size_t kept = 0;
	ARRAY_FOREACH(row, diff->rows)
		if (row->old || row->new || row->old_calls || row->new_calls)
			diff->rows.items[kept++] = *row;
	diff->rows.count = kept;
	if (kept)
		qsort(diff->rows.items, kept, sizeof *diff->rows.items, compare_rows);
}

bool diff_compute(struct diff_side old, struct diff_side new, struct diff_options options,
		  struct diff *out, struct error *err)
{
	struct diff diff = { .old = old,
			     .new = new,
			     .options = options,
			     .has_calls = true,
			     .metric = old.runs->metric.name,
			     .unit = old.runs->metric.unit };
	if (!agree_on_unit(&diff, old, err) || !agree_on_unit(&diff, new, err))
		return false;
	struct comparison comparison = { .diff = &diff,
					 .old = table_create(old, new, diff.unit, options.self),
					 .new = table_create(new, old, diff.unit, options.self) };
	pair_functions(&comparison.old, &comparison.new);
	if (options.by_function) {
		add_function_rows(&comparison);
	} else {
		pair_lines(&comparison.old, &comparison.new);
		add_line_rows(&comparison);
	}
	judge_rows(&comparison);
	if (!options.by_function && !options.self)
		mark_echoes(&diff, &comparison.old, &comparison.new);
	rank_rows(&diff);
	add_warnings(&diff, &comparison.old, &comparison.new);

	table_free(&comparison.old);
	table_free(&comparison.new);
	free(comparison.measures.items);
	*out = diff;
	return true;
}

void diff_free(struct diff *diff)
{
	for (size_t i = 0; i < diff->warnings.count; i++)
		free(diff->warnings.items[i]);
	free(diff->warnings.items);
	free(diff->rows.items);
}
