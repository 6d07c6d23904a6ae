#include "analysis/diff_echo.h"

#include "analysis/ownership.h"
#include "common/cleanup.h"
#include "formats/key_set.h"

#include <math.h>

/* The share of a row that another must explain. Drift elsewhere makes up the rest. */
static const double nearly_all = 0.8;

/* From a line of the user's to the next such line that it calls. */
struct call {
	size_t caller, callee; /* Rows. */
};

struct row_facts {
	double weight, in_library; /* On both sides together. */
	const struct sample *last_seen;
};

struct finder {
	struct row_facts *facts;
	struct key_set call_numbers;
	ARRAY(struct call) calls;
	ARRAY(double) changes; /* Of each call. */
};

static void add_call(struct finder *finder, struct call call, double change)
{
	uint32_t number = key_set_add(&finder->call_numbers, &call, sizeof call).number;
	if (number >= finder->changes.count) {
		ARRAY_PUSH(finder->calls, call);
		ARRAY_PUSH(finder->changes, 0);
	}
	finder->changes.items[number] += change;
}

/* In a recursion only the innermost call of a line counts, so no two rows echo each other. */
static void add_sample(struct finder *finder, const struct sample *sample, double change,
		       struct table_line *const *line_of, const uint8_t *owners)
{
	uint8_t own = 0;
	for (uint32_t level = 0; level < sample->depth; level++)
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
		if (owners[sample->stack[level]] < own) {
			facts->in_library += fabs(change);
			continue;
		}
		if (callee)
			add_call(finder, (struct call){ line->row, callee->row }, change);
		callee = line;
	}
}

static void add_side(struct finder *finder, const struct table *table, double sign)
{
	for (size_t i = 0; i < table->side.run_count; i++) {
		const struct diff_run *run = &table->side.runs[i];
		double scale = sign * table_scale(table, run) / (double)table->side.run_count;
		AUTO_FREE uint8_t *owners = frame_owners(run->profile);
		ARRAY_FOREACH(sample, run->profile->samples)
			add_sample(finder, sample, scale * (double)sample->values[run->metric.type],
				   table->line_of.items[i], owners);
	}
}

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

void mark_echoes(struct diff *diff, const struct table *old, const struct table *new)
{
	struct finder finder = { .facts = xcalloc(diff->rows.count, sizeof *finder.facts) };
	add_side(&finder, old, -1);
	add_side(&finder, new, 1);
	for (size_t i = 0; i < diff->rows.count; i++)
		diff->rows.items[i].is_echo =
			finder.facts[i].in_library > nearly_all * finder.facts[i].weight;
	for (size_t i = 0; i < finder.calls.count; i++) {
		struct diff_row *caller = &diff->rows.items[finder.calls.items[i].caller];
		const struct diff_row *callee = &diff->rows.items[finder.calls.items[i].callee];
		if (is_untouched(caller) && callee->significant >= caller->significant &&
		    explains(finder.changes.items[i], caller->delta) &&
		    explains((double)callee->delta, caller->delta))
			caller->is_echo = true;
	}
	free(finder.facts);
	key_set_free(&finder.call_numbers);
	free(finder.calls.items);
	free(finder.changes.items);
}
