#include "analysis/diff/table.h"

#include "analysis/select/frames.h"
#include "common/cleanup.h"
#include "common/key_set.h"

#include <string.h>

struct builder {
	struct table *table;
	struct key_set strings, functions, lines; /* Each run has strings of its own. */
	struct key_set other_builds;
	bool self;
};

/* Numbers that no file can have count as unknown, which keeps sums of them from overflowing. */
static int64_t line_number(int64_t number)
{
	return number > 0 && number <= UINT32_MAX ? number : 0;
}

static uint32_t string_number(struct builder *builder, const char *text)
{
	return key_set_add(&builder->strings, text, strlen(text)).number;
}

static bool is_in_both(const struct builder *builder, const struct profile *profile,
		       uint32_t mapping)
{
	const char *id =
		mapping == PROFILE_NO_MAPPING ? "" : profile->mappings.items[mapping].build_id;
	uint32_t number;
	return *id && key_set_find(&builder->other_builds, id, strlen(id), &number);
}

static struct table_function *function_for(struct builder *builder, const struct profile *profile,
					   const struct location *location)
{
	struct table *table = builder->table;
	const struct function *function = &profile->functions.items[location->function];
	uint32_t names[] = { string_number(builder, function->name),
			     string_number(builder, function->file) };
	struct key key = key_set_add(&builder->functions, names, sizeof names);
	if (key.number == table->functions.count) {
		struct table_function added = {
			.name = function->name,
			.linkage_name = function->linkage_name,
			.file = function->file,
			.start_line = line_number(function->start_line),
			.print = fingerprints_find(&table->prints, function->file),
		};
		ARRAY_PUSH(table->functions, xmemdup(&added, sizeof added));
	}
	struct table_function *found = table->functions.items[key.number];
	found->may_be_rebuilt |= !is_in_both(builder, profile, location->mapping);
	return found;
}

static struct table_line *line_for(struct builder *builder, const struct profile *profile,
				   const struct location *location)
{
	struct table *table = builder->table;
	struct table_line added = { .function = function_for(builder, profile, location),
				    .line = line_number(location->line) };
	int64_t place[] = { (intptr_t)added.function, added.line };
	struct key key = key_set_add(&builder->lines, place, sizeof place);
	if (key.number == table->lines.count) {
		ARRAY_PUSH(table->lines, xmemdup(&added, sizeof added));
		ARRAY_PUSH(added.function->lines, table->lines.items[key.number]);
	}
	return table->lines.items[key.number];
}

double table_scale(const struct table *table, const struct diff_run *run)
{
	int64_t unit_ns = unit_nanoseconds(table->unit);
	return side_scale(table->side) *
	       (unit_ns ? (double)unit_nanoseconds(run->metric.unit) / (double)unit_ns : 1);
}

static void add_run(struct builder *builder, const struct diff_run *run)
{
	struct table *table = builder->table;
	const struct profile *profile = run->profile;
	double scale = table_scale(table, run);
	AUTO_FREE uint8_t *traits = frame_traits(profile);
	struct table_line **line_of = xcalloc(profile->locations.count, sizeof *line_of);
	ARRAY_PUSH(table->line_of, line_of);

	ARRAY_FOREACH(sample, profile->samples) {
		double value = scale * (double)sample->values[run->metric.type];
		double variance = scale * scale * sampling_variance(&run->metric, sample);
		double calls = side_scale(table->side) * (double)metric_calls(&run->metric, sample);
		uint32_t depth = metric_shows(&run->metric, sample)
					 ? depth_without_start_up(sample, traits)
					 : 0;
		table->whole.entered += calls;
		measure_add(&table->whole, sample, value, variance);
		for (uint32_t level = 0; level < depth; level++) {
			uint32_t location = sample->stack[level];
			if (!line_of[location])
				line_of[location] = line_for(builder, profile,
							     &profile->locations.items[location]);
			struct table_line *line = line_of[location];
			if (value > line->heaviest) {
				line->heaviest = value;
				line->callee =
					level ? frame_function(profile, sample->stack[level - 1])
							->name
					      : NULL;
			}
			if (level == 0) {
				line->measure.self += value;
				line->function->measure.self += value;
				line->measure.entered += calls;
				line->function->measure.entered += calls;
			} else if (builder->self) {
				continue; /* Its lines still help to pair the others. */
			} else if (level == 1) {
				line->measure.made += calls;
			}
			measure_add(&line->measure, sample, value, variance);
			measure_add(&line->function->measure, sample, value, variance);
		}
	}
	table->total += scale * (double)run->metric.total;
	measure_end_run(&table->whole);
	ARRAY_FOREACH(line, table->lines)
		measure_end_run(&(*line)->measure);
	ARRAY_FOREACH(function, table->functions)
		measure_end_run(&(*function)->measure);
}

static int compare_lines(const void *left, const void *right)
{
	const struct table_line *const *a = left, *const *b = right;
	return ((*a)->line > (*b)->line) - ((*a)->line < (*b)->line);
}

struct table table_create(struct diff_side side, struct diff_side other, const char *unit,
			  bool self)
{
	struct table table = { .side = side,
			       .unit = unit,
			       .prints = fingerprints_read(side.merged) };
	struct builder builder = { .table = &table, .self = self };
	ARRAY_FOREACH(mapping, other.merged->mappings)
		key_set_add(&builder.other_builds, mapping->build_id, strlen(mapping->build_id));
	for (size_t i = 0; i < side.run_count; i++)
		add_run(&builder, &side.runs[i]);
	ARRAY_FOREACH(function, table.functions)
		qsort((*function)->lines.items, (*function)->lines.count,
		      sizeof(struct table_line *), compare_lines);
	key_set_free(&builder.strings);
	key_set_free(&builder.functions);
	key_set_free(&builder.lines);
	key_set_free(&builder.other_builds);
	return table;
}

static int compare_with_line(const void *number, const void *line)
{
	int64_t a = *(const int64_t *)number, b = (*(struct table_line *const *)line)->line;
	return (a > b) - (a < b);
}

struct table_line *table_line_at(const struct table_function *function, int64_t number)
{
	struct table_line **found = bsearch(&number, function->lines.items, function->lines.count,
					    sizeof *found, compare_with_line);
	return found ? *found : NULL;
}

void table_free(struct table *table)
{
	ARRAY_FOREACH(function, table->functions) {
		free((*function)->lines.items);
		free(*function);
	}
	ARRAY_FOREACH(line, table->lines)
		free(*line);
	ARRAY_FOREACH(line_of, table->line_of)
		free(*line_of);
	free(table->functions.items);
	free(table->lines.items);
	free(table->line_of.items);
	fingerprints_free(&table->prints);
}
