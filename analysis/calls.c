#include "analysis/calls.h"

#include "analysis/select/frames.h"
#include "common/cleanup.h"
#include "common/key_set.h"

/* Rows that count each sample once. */
struct tally {
	struct ranking *ranking;
	const struct metric *metric;
	struct key_set keys;
	ARRAY(const struct sample *) last_counted;
};

/* An exact profile may not know the lines in the outer levels of a recursion. Those would only
 * repeat the rows that have its calls. */
static void drop_outer_levels(struct ranking *ranking)
{
	AUTO(key_set_free) struct key_set counted = { 0 };
	ARRAY_FOREACH(row, ranking->rows)
		if (row->calls.entered)
			key_set_add(&counted, &row->function, sizeof row->function);
	uint32_t unused;
	ARRAY_FOREACH(row, ranking->rows)
		if (!row->line && !row->calls.entered && !row->self &&
		    key_set_find(&counted, &row->function, sizeof row->function, &unused))
			row->total = 0;
}

static void tally_free(struct tally *tally)
{
	key_set_free(&tally->keys);
	free(tally->last_counted.items);
	ranking_finish(tally->ranking, ORDER_BY_TOTAL);
}

static void add_sample(struct row *row, const struct metric *metric, const struct sample *sample,
		       bool calls_leaf)
{
	row_add_sample(row, metric, sample, calls_leaf);
	if (calls_leaf)
		row->calls.entered += metric_calls(metric, sample);
}

/* `place` gives the row all but its amounts, and `function` renames it. The sample's frames come
 * innermost first, so that a row which recurs is counted where it `calls_leaf`. */
static void tally_add(struct tally *tally, const struct sample *sample, const struct row *place,
		      const char *function, bool calls_leaf)
{
	const void *identity[] = { place, function };
	struct key key = key_set_add(&tally->keys, identity, sizeof identity);
	if (key.is_new) {
		ARRAY_PUSH(tally->ranking->rows, *place);
		tally->ranking->rows.items[key.number].function = function;
		ARRAY_PUSH(tally->last_counted, NULL);
	}
	if (tally->last_counted.items[key.number] == sample)
		return;
	tally->last_counted.items[key.number] = sample;
	add_sample(&tally->ranking->rows.items[key.number], tally->metric, sample, calls_leaf);
}

struct calls calls_compute(const struct profile *profile, const struct metric *metric,
			   const struct pattern *pattern)
{
	AUTO(ranking_free) struct ranking lines = { 0 };
	AUTO(ranking_free) struct ranking whole_functions = { 0 };
	AUTO_FREE uint32_t *line_of = ranking_group_frames(&lines, profile, GROUP_BY_LINE);
	AUTO_FREE uint32_t *function_of =
		ranking_group_frames(&whole_functions, profile, GROUP_BY_FUNCTION);
	AUTO_FREE bool *matches = xcalloc(profile->locations.count, sizeof *matches);
	struct calls calls = { .is_matched = pattern_mark(pattern, profile, matches) };
	struct tally functions = { .ranking = &calls.functions, .metric = metric },
		     callers = { .ranking = &calls.callers, .metric = metric },
		     callees = { .ranking = &calls.callees, .metric = metric };

	ARRAY_FOREACH(sample, profile->samples) {
		bool is_held = false;
		for (uint32_t level = 0; level < sample->depth; level++) {
			const uint32_t *frame = &sample->stack[level];
			if (!matches[*frame])
				continue;
			if (!is_held)
				add_sample(&calls.whole, metric, sample, level == 0);
			is_held = true;

			const struct row *place = &whole_functions.rows.items[function_of[*frame]];
			tally_add(&functions, sample, place, place->function, level == 0);
			if (level + 1 < sample->depth) {
				place = &lines.rows.items[line_of[frame[1]]];
				tally_add(&callers, sample, place, place->function, level == 0);
			}
			if (level > 0)
				tally_add(&callees, sample, &lines.rows.items[line_of[*frame]],
					  frame_function(profile, frame[-1])->name, level == 1);
		}
	}
	drop_outer_levels(&calls.callers);
	drop_outer_levels(&calls.callees);
	tally_free(&functions);
	tally_free(&callers);
	tally_free(&callees);
	return calls;
}

void calls_free(struct calls *calls)
{
	ranking_free(&calls->functions);
	ranking_free(&calls->callers);
	ranking_free(&calls->callees);
}
