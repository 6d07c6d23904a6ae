#include "analysis/calls.h"

#include "analysis/select/frames.h"
#include "common/cleanup.h"
#include "common/key_set.h"

/* Rows that count each sample once. */
struct sums {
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

static void sums_free(struct sums *sums)
{
	key_set_free(&sums->keys);
	free(sums->last_counted.items);
	ranking_finish(sums->ranking, ORDER_BY_TOTAL);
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
static void sums_add(struct sums *sums, const struct sample *sample, const struct row *place,
		     const char *function, bool calls_leaf)
{
	const void *identity[] = { place, function };
	struct key key = key_set_add(&sums->keys, identity, sizeof identity);
	if (key.is_new) {
		ARRAY_PUSH(sums->ranking->rows, *place);
		sums->ranking->rows.items[key.number].function = function;
		ARRAY_PUSH(sums->last_counted, NULL);
	}
	if (sums->last_counted.items[key.number] == sample)
		return;
	sums->last_counted.items[key.number] = sample;
	add_sample(&sums->ranking->rows.items[key.number], sums->metric, sample, calls_leaf);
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
	struct sums functions = { .ranking = &calls.functions, .metric = metric },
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
			sums_add(&functions, sample, place, place->function, level == 0);
			if (level + 1 < sample->depth) {
				place = &lines.rows.items[line_of[frame[1]]];
				sums_add(&callers, sample, place, place->function, level == 0);
			}
			if (level > 0)
				sums_add(&callees, sample, &lines.rows.items[line_of[*frame]],
					 frame_function(profile, frame[-1])->name, level == 1);
		}
	}
	drop_outer_levels(&calls.callers);
	drop_outer_levels(&calls.callees);
	sums_free(&functions);
	sums_free(&callers);
	sums_free(&callees);
	return calls;
}

void calls_free(struct calls *calls)
{
	ranking_free(&calls->functions);
	ranking_free(&calls->callers);
	ranking_free(&calls->callees);
}
