#include "analysis/diff/echo.h"

#include "analysis/select/idle.h"
#include "analysis/select/ownership.h"
#include "common/cleanup.h"
#include "common/key_set.h"

#include <math.h>

/* The share of a row that another must explain. Drift elsewhere makes up the rest. */
static const double nearly_all = 0.8;

/* From a line of the user's to the next such line that it calls. */
struct call {
	size_t caller; /* Its row. */
	double change;
};

struct row_facts {
	/* On both sides together: all, and what lies in a library or in an idle thread. */
	double weight, elsewhere;
	double passed_on; /* To other lines of the user's. */
	const struct sample *last_seen;
};

struct finder {
	const struct diff_row *rows;
	struct row_facts *facts;
	struct key_set call_numbers;
	ARRAY(struct call) calls;
};

static bool explains(double part, int64_t whole)
{
	return whole != 0 && part / (double)whole >= nearly_all;
}

/* A line that was itself added, removed or edited may be the cause, wherever the time went. */
static bool is_untouched(const struct diff_row *row)
{
	return row->pairing == DIFF_SAME || row->pairing == DIFF_MOVED ||
	       row->pairing == DIFF_GUESSED;
}

static void add_call(struct finder *finder, size_t caller, size_t callee, double change)
{
	const struct diff_row *above = &finder->rows[caller], *below = &finder->rows[callee];
	if (!is_untouched(above) || (above->significant && !below->significant) ||
	    !explains((double)below->delta, above->delta))
		return;
	size_t pair[] = { caller, callee };
	uint32_t number = key_set_add(&finder->call_numbers, pair, sizeof pair).number;
	if (number >= finder->calls.count)
		ARRAY_PUSH(finder->calls, (struct call){ caller, 0 });
	finder->calls.items[number].change += change;
}

/* In a recursion only the innermost call of a line counts, so no two rows echo each other.
 * `owners` is NULL for an idle thread. */
static void add_sample(struct finder *finder, const struct sample *sample, double change,
		       struct table_line *const *line_of, const uint8_t *owners)
{
	uint8_t own = 0;
	for (uint32_t level = 0; owners && level < sample->depth; level++)
		if (line_of[sample->stack[level]])
			own = MAX(own, owners[sample->stack[level]]);
	const struct table_line *callee = NULL;
	for (uint32_t level = 0; level < sample->depth; level++) {
		const struct table_line *line = line_of[sample->stack[level]];
		if (!line || finder->facts[line->row].last_seen == sample)
			continue;
		struct row_facts *facts = &finder->facts[line->row];
		facts->last_seen = sample;
		facts->weight += fabs(change);
		if (!owners || owners[sample->stack[level]] < own) {
			facts->elsewhere += fabs(change);
			continue;
		}
		if (callee) {
			facts->passed_on += fabs(change);
			add_call(finder, line->row, callee->row, change);
		}
		callee = line;
	}
}

/* An idle thread waits longer whenever the others take longer. */
static void add_run(struct finder *finder, const struct diff_run *run, double scale,
		    struct table_line *const *line_of)
{
	AUTO_FREE uint8_t *owners = frame_owners(run->profile);
	AUTO(idle_threads_free)
	struct idle_threads idle = idle_threads_find(run->profile, &run->metric);
	ARRAY_FOREACH(sample, run->profile->samples)
		add_sample(finder, sample, scale * (double)sample->values[run->metric.type],
			   line_of, idle_threads_hold(&idle, sample) ? NULL : owners);
}

static void add_side(struct finder *finder, const struct table *table, double sign)
{
	for (size_t i = 0; i < table->side.run_count; i++) {
		const struct diff_run *run = &table->side.runs[i];
		add_run(finder, run, sign * table_scale(table, run) / (double)table->side.run_count,
			table->line_of.items[i]);
	}
}

/* A line that holds the whole program, such as the call in `main`, says no more than the total. */
static bool is_trunk(const struct diff *diff, const struct diff_row *row,
		     const struct row_facts *facts)
{
	const double all = 0.98;
	return is_untouched(row) &&
	       facts->passed_on >= all * ((double)diff->whole.old + (double)diff->whole.new);
}

/* A library's rise may be spread over so many callers that none of them stands out. */
static void keep_a_significant_row(struct diff *diff)
{
	ARRAY_FOREACH(row, diff->rows)
		if (row->significant && !row->is_echo)
			return;
	ARRAY_FOREACH(row, diff->rows)
		row->is_echo &= !row->significant;
}

void mark_echoes(struct diff *diff, const struct table *old, const struct table *new)
{
	struct diff_row *rows = diff->rows.items;
	struct finder finder = { rows, .facts = xcalloc(diff->rows.count, sizeof *finder.facts) };
	add_side(&finder, old, -1);
	add_side(&finder, new, 1);
	for (size_t i = 0; i < diff->rows.count; i++)
		rows[i].is_echo = finder.facts[i].elsewhere > nearly_all * finder.facts[i].weight ||
				  is_trunk(diff, &rows[i], &finder.facts[i]);
	ARRAY_FOREACH(call, finder.calls)
		rows[call->caller].is_echo |= explains(call->change, rows[call->caller].delta);
	keep_a_significant_row(diff);
	free(finder.facts);
	key_set_free(&finder.call_numbers);
	free(finder.calls.items);
}
