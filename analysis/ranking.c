#include "analysis/ranking.h"

#include "analysis/select/frames.h"
#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/profile/address.h"
#include "formats/profile/labels.h"
#include "formats/profile/names.h"

#include <string.h>

static const char unknown[] = "";

static struct row empty_row(void)
{
	return (struct row){ .function = unknown, .file = unknown, .name = unknown };
}

/* Equal strings of a profile have equal pointers. */
static uint32_t find_row(struct ranking *ranking, struct key_set *groups, const struct row *row,
			 enum grouping grouping)
{
	bool is_source = grouping == GROUP_BY_FUNCTION || (grouping == GROUP_BY_LINE && row->line);
	struct {
		const char *function, *file, *name;
		int64_t line, id;
		uint64_t offset;
	} identity = { row->function, row->file, is_source || !*row->name ? NULL : row->name,
		       row->line,     row->id,	 row->offset };
	if (grouping == GROUP_BY_FUNCTION) {
		/* Profilers that give no first line may give the file of each line instead. */
		identity.file = row->line ? row->file : NULL;
		identity.line = 0;
	}
	struct key group = key_set_add(groups, &identity, sizeof identity);
	if (group.number >= ranking->rows.count)
		ARRAY_PUSH(ranking->rows, *row);
	return group.number;
}

/* Takes `name`, and returns the ranking's one copy of it. */
static const char *keep_name(struct ranking *ranking, struct key_set *names, char *name)
{
	struct key key = key_set_add(names, name, strlen(name));
	if (key.number >= ranking->names.count)
		ARRAY_PUSH(ranking->names, name);
	else
		free(name);
	return ranking->names.items[key.number];
}

static struct row describe_frame(const struct profile *profile, uint32_t index,
				 enum grouping grouping)
{
	const struct location *location = &profile->locations.items[index];
	const struct function *function = frame_function(profile, index);
	struct row row = empty_row();
	row.location = index;
	if (grouping != GROUP_BY_FILE)
		row.name = frame_module(profile, index);
	if (grouping == GROUP_BY_MODULE || grouping == GROUP_BY_CLASS)
		return row;
	row.file = function->file;
	if (grouping == GROUP_BY_FILE)
		return row;
	row.function = function->name;
	row.line = MAX(grouping == GROUP_BY_FUNCTION ? function->start_line : location->line, 0);
	if (grouping == GROUP_BY_ADDRESS || (grouping == GROUP_BY_LINE && !row.line))
		row.offset = location_offset(profile, location);
	if (grouping == GROUP_BY_LINE && !row.line && *row.name && is_address_name(function->name))
		row.offset =
			strtoull(strrchr(function->name, 'x') + 1, NULL, 16); /* Its function's. */
	return row;
}

uint32_t *ranking_group_frames(struct ranking *ranking, const struct profile *profile,
			       enum grouping grouping)
{
	uint32_t *row_of = xcalloc(profile->locations.count, sizeof *row_of);
	struct key_set groups = { 0 }, classes = { 0 };
	for (size_t i = 0; i < profile->locations.count; i++) {
		struct row row = describe_frame(profile, i, grouping);
		if (grouping == GROUP_BY_CLASS)
			row.name = keep_name(ranking, &classes,
					     name_class(frame_function(profile, i)->name));
		row_of[i] = find_row(ranking, &groups, &row, grouping);
	}
	key_set_free(&groups);
	key_set_free(&classes);
	return row_of;
}

void row_add_sample(struct row *row, const struct metric *metric, const struct sample *sample,
		    bool is_leaf)
{
	row->total += sample->values[metric->type];
	row->runnable += metric_runnable(metric, sample);
	row->squares += metric_squares(metric, sample);
	if (is_leaf)
		row->self += sample->values[metric->type];
	if (metric->companion)
		row->beside += sample->values[metric->companion_type];
}

void ranking_add_calls(struct ranking *ranking, const uint32_t *row_of, enum grouping grouping,
		       const struct metric *metric, const struct sample *sample)
{
	int64_t calls = metric_calls(metric, sample);
	if (!calls || !sample->depth)
		return;
	ranking->rows.items[row_of[sample->stack[0]]].calls.entered += calls;
	if (sample->depth > 1 && grouping_has_call_sites(grouping))
		ranking->rows.items[row_of[sample->stack[1]]].calls.made += calls;
}

static void add_frames(struct ranking *ranking, const struct profile *profile,
		       const struct metric *metric, const struct ranking_options *options)
{
	AUTO_FREE uint32_t *row_of = ranking_group_frames(ranking, profile, options->grouping);
	if (!ranking->rows.items)
		return;
	AUTO_FREE uint8_t *traits = frame_traits(profile);
	AUTO_FREE const struct sample **last_counted =
		xcalloc(ranking->rows.count, sizeof *last_counted);

	ARRAY_FOREACH(sample, profile->samples) {
		uint32_t depth = options->hide_start_up ? depth_without_start_up(sample, traits)
							: sample->depth;
		bool is_leaf = true;
		for (uint32_t level = 0; level < depth; level++) {
			uint32_t index = row_of[sample->stack[level]];
			struct row *row = &ranking->rows.items[index];
			/* Every stack holds a free function, so these count only in want of a
			 * class. */
			bool gives_way = options->grouping == GROUP_BY_CLASS && !*row->name &&
					 !(is_leaf && level + 1 == depth);
			if (gives_way || last_counted[index] == sample)
				continue;
			row_add_sample(row, metric, sample, is_leaf);
			last_counted[index] = sample;
			is_leaf = false;
		}
		if (depth && last_counted[row_of[sample->stack[0]]] == sample)
			ranking_add_calls(ranking, row_of, options->grouping, metric, sample);
	}
}

static struct entity entity_of(const struct sample *sample, enum grouping grouping)
{
	if (grouping == GROUP_BY_STATE)
		return (struct entity){ sample_label(sample, "state"), 0 };
	if (grouping == GROUP_BY_PROGRAM)
		return (struct entity){ sample_process(sample).name, 0 };
	if (grouping == GROUP_BY_COMMAND)
		return (struct entity){ sample_command(sample), 0 };
	return grouping == GROUP_BY_THREAD ? sample_thread(sample) : sample_process(sample);
}

static void add_labels(struct ranking *ranking, const struct profile *profile,
		       const struct metric *metric, const struct ranking_options *options)
{
	AUTO(key_set_free) struct key_set groups = { 0 };
	AUTO(key_set_free) struct key_set names = { 0 };
	ARRAY_FOREACH(sample, profile->samples) {
		struct entity entity = { 0 };
		if (options->grouping == GROUP_BY_LABEL)
			entity.name = keep_name(ranking, &names,
						sample_label_as_text(sample, options->label_key));
		else
			entity = entity_of(sample, options->grouping);
		struct row row = empty_row();
		row.name = entity.name;
		row.id = entity.id;
		uint32_t index = find_row(ranking, &groups, &row, options->grouping);
		row_add_sample(&ranking->rows.items[index], metric, sample, true);
		ranking->rows.items[index].calls.entered += metric_calls(metric, sample);
	}
}

static int larger_first(int64_t left, int64_t right)
{
	return (left < right) - (left > right);
}

/* Ties go by name and place, so that the order does not depend on the input's. */
int row_compare(const struct row *a, const struct row *b, enum ordering ordering)
{
	int order = ordering == ORDER_BY_SELF ? larger_first(a->self, b->self) : 0;
	int by_calls = larger_first(call_count_shown(a->calls), call_count_shown(b->calls));
	order = ordering == ORDER_BY_CALLS ? by_calls : order;
	order = order ?: larger_first(a->total, b->total);
	order = order ?: larger_first(a->self, b->self);
	order = order ?: by_calls;
	order = order ?: strcmp(a->function, b->function);
	order = order ?: strcmp(a->file, b->file);
	order = order ?: larger_first(b->line, a->line);
	order = order ?: strcmp(a->name, b->name);
	order = order ?: larger_first(b->id, a->id);
	return order ?: larger_first((int64_t)b->offset, (int64_t)a->offset);
}

static int compare_rows(const void *left, const void *right, void *ordering)
{
	return row_compare(left, right, *(enum ordering *)ordering);
}

void ranking_finish(struct ranking *ranking, enum ordering ordering)
{
	size_t kept = 0;
	ARRAY_FOREACH(row, ranking->rows)
		if (row->total || row->self || call_count_shown(row->calls))
			ranking->rows.items[kept++] = *row;
	ranking->rows.count = kept;
	if (kept)
		qsort_r(ranking->rows.items, kept, sizeof(struct row), compare_rows, &ordering);
}

struct ranking ranking_compute(const struct profile *profile, const struct metric *metric,
			       const struct ranking_options *options)
{
	struct ranking ranking = { 0 };
	if (options->grouping >= GROUP_BY_THREAD)
		add_labels(&ranking, profile, metric, options);
	else
		add_frames(&ranking, profile, metric, options);
	ranking_finish(&ranking, options->ordering);
	return ranking;
}

void ranking_free(struct ranking *ranking)
{
	free(ranking->rows.items);
	ARRAY_FOREACH(name, ranking->names)
		free(*name);
	free(ranking->names.items);
}
