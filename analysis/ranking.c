#include "analysis/ranking.h"

#include "analysis/frames.h"
#include "common/cleanup.h"
#include "formats/key_set.h"

#include <string.h>

/* Makes an empty row for each group, and returns the row of each location. */
static uint32_t *make_rows(struct ranking *ranking, const struct profile *profile,
			   enum grouping grouping)
{
	uint32_t *row_of = xcalloc(profile->locations.count, sizeof *row_of);
	struct key_set groups = { 0 };
	for (size_t i = 0; i < profile->locations.count; i++) {
		const struct function *function = frame_function(profile, i);
		struct row row = { .function = function->name, .file = function->file };
		if (grouping == GROUP_BY_LINE)
			row.line = profile->locations.items[i].line;
		struct key group = key_set_add(&groups, &row, sizeof row);
		if (grouping == GROUP_BY_FUNCTION)
			row.line = MAX(function->start_line, 0);
		if (group.is_new)
			ARRAY_PUSH(ranking->rows, row);
		row_of[i] = group.number;
	}
	key_set_free(&groups);
	return row_of;
}

static void add_samples(struct ranking *ranking, const struct profile *profile, size_t type,
			const struct ranking_options *options)
{
	AUTO_FREE uint32_t *row_of = make_rows(ranking, profile, options->grouping);
	AUTO_FREE uint8_t *traits = frame_traits(profile);
	AUTO_FREE const struct sample **last_counted =
		xcalloc(ranking->rows.count, sizeof *last_counted);

	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		uint32_t depth = options->hide_start_up ? depth_without_start_up(sample, traits)
							: sample->depth;
		for (uint32_t level = 0; level < depth; level++) {
			uint32_t row = row_of[sample->stack[level]];
			if (last_counted[row] == sample)
				continue;
			last_counted[row] = sample;
			ranking->rows.items[row].total += sample->values[type];
			if (level == 0)
				ranking->rows.items[row].self += sample->values[type];
		}
	}
}

static void drop_empty_rows(struct ranking *ranking)
{
	size_t kept = 0;
	ARRAY_FOREACH(row, ranking->rows)
		if (row->total || row->self)
			ranking->rows.items[kept++] = *row;
	ranking->rows.count = kept;
}

static int larger_first(int64_t left, int64_t right)
{
	return (left < right) - (left > right);
}

/* Ties go by name and place, so that the order does not depend on the input's. */
static int compare_rows(const void *left, const void *right, void *ordering)
{
	const struct row *a = left, *b = right;
	int by_total = larger_first(a->total, b->total), by_self = larger_first(a->self, b->self);
	int order = *(enum ordering *)ordering == ORDER_BY_SELF ? by_self ?: by_total : by_total ?: by_self;
	return order ?: strcmp(a->function, b->function) ?: strcmp(a->file, b->file) ?: larger_first(b->line, a->line);
}

struct ranking ranking_compute(const struct profile *profile, const struct metric *metric,
			       const struct ranking_options *options)
{
	struct ranking ranking = { 0 };
	ranking.rows.items = array_make_room(NULL, &ranking.rows.capacity, 1, sizeof(struct row));
	add_samples(&ranking, profile, metric->type, options);
	drop_empty_rows(&ranking);
	enum ordering ordering = options->ordering;
	qsort_r(ranking.rows.items, ranking.rows.count, sizeof(struct row), compare_rows,
		&ordering);
	return ranking;
}

void ranking_free(struct ranking *ranking)
{
	free(ranking->rows.items);
}
