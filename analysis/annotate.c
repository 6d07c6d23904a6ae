#include "analysis/annotate.h"

#include "analysis/select/frames.h"
#include "common/cleanup.h"
#include "common/key_set.h"

#include <string.h>

static bool share_instruction(const struct profile *profile, uint32_t left, uint32_t right)
{
	const struct location *a = &profile->locations.items[left],
			      *b = &profile->locations.items[right];
	return a->address == b->address && a->mapping == b->mapping;
}

struct cost *costs_of_groups(const struct profile *profile, const struct metric *metric,
			     const uint32_t *group_of, size_t count, enum self_rule rule)
{
	struct cost *costs = xcalloc(count, sizeof *costs);
	AUTO_FREE const struct sample **last_counted = xcalloc(count, sizeof *last_counted);
	ARRAY_FOREACH(sample, profile->samples) {
		for (uint32_t level = 0; level < sample->depth; level++) {
			uint32_t location = sample->stack[level], group = group_of[location];
			if (group == NO_GROUP)
				continue;
			if (level < 2)
				*(level ? &costs[group].calls.made : &costs[group].calls.entered) +=
					metric_calls(metric, sample);
			if (last_counted[group] == sample)
				continue;
			last_counted[group] = sample;
			costs[group].total += sample->values[metric->type];
			if (level == 0 || (rule == SELF_OF_INSTRUCTION &&
					   share_instruction(profile, location, sample->stack[0])))
				costs[group].self += sample->values[metric->type];
		}
	}
	return costs;
}

struct place {
	const char *name, *file;
	int64_t line;
};

/* Returns each location's group. They are numbered in the order in which they first occur. */
static uint32_t *group_locations(const struct profile *profile, const bool *wanted, bool by_line,
				 size_t *count)
{
	uint32_t *group_of = xcalloc(profile->locations.count, sizeof *group_of);
	struct key_set keys = { 0 };
	for (size_t i = 0; i < profile->locations.count; i++) {
		const struct function *function = frame_function(profile, i);
		struct place place = { function->name, function->file,
				       by_line ? MAX(profile->locations.items[i].line, 0) : 0 };
		group_of[i] =
			wanted[i] ? key_set_add(&keys, &place, sizeof place).number : NO_GROUP;
		if (group_of[i] == *count)
			++*count;
	}
	key_set_free(&keys);
	return group_of;
}

static int compare_lines(const void *left, const void *right)
{
	const struct annotated_line *a = left, *b = right;
	return (a->line > b->line) - (a->line < b->line);
}

static int heavier_first(const void *left, const void *right)
{
	const struct annotated_function *a = left, *b = right;
	int order = (a->cost.total < b->cost.total) - (a->cost.total > b->cost.total);
	return order ?: strcmp(a->name, b->name) ?: strcmp(a->file, b->file);
}

static void put_in_order(struct annotation *annotation)
{
	size_t kept = 0;
	ARRAY_FOREACH(function, annotation->functions) {
		if (cost_shows(function->cost) && function->lines.count) {
			qsort(function->lines.items, function->lines.count,
			      sizeof *function->lines.items, compare_lines);
			annotation->functions.items[kept++] = *function;
		} else {
			free(function->lines.items);
			free(function->locations.items);
		}
	}
	annotation->functions.count = kept;
	qsort(annotation->functions.items, kept, sizeof *annotation->functions.items,
	      heavier_first);
}

struct annotation annotation_compute(const struct profile *profile, const struct metric *metric,
				     const bool *wanted)
{
	size_t functions = 0, lines = 0;
	AUTO_FREE uint32_t *function_of = group_locations(profile, wanted, false, &functions);
	AUTO_FREE uint32_t *line_of = group_locations(profile, wanted, true, &lines);
	AUTO_FREE struct cost *function_costs =
		costs_of_groups(profile, metric, function_of, functions, SELF_OF_FRAME);
	AUTO_FREE struct cost *line_costs =
		costs_of_groups(profile, metric, line_of, lines, SELF_OF_FRAME);

	struct annotation annotation = { 0 };
	annotation.functions.items = xcalloc(functions, sizeof *annotation.functions.items);
	annotation.functions.count = annotation.functions.capacity = functions;
	for (size_t i = 0, lines_seen = 0; i < profile->locations.count; i++) {
		if (!wanted[i])
			continue;
		const struct function *source = frame_function(profile, i);
		struct annotated_function *function = &annotation.functions.items[function_of[i]];
		function->name = source->name;
		function->file = source->file;
		function->start_line = MAX(source->start_line, 0);
		function->cost = function_costs[function_of[i]];
		function->cost.calls.made = 0;
		ARRAY_PUSH(function->locations, i);
		if (line_of[i] < lines_seen)
			continue;
		struct annotated_line line = { MAX(profile->locations.items[i].line, 0),
					       line_costs[lines_seen++] };
		/* An exact profile may not know the lines in the outer levels of a recursion. */
		bool only_repeats = !line.line && function->cost.calls.entered && !line.cost.self &&
				    !call_count_shown(line.cost.calls);
		if (cost_shows(line.cost) && !only_repeats)
			ARRAY_PUSH(function->lines, line);
	}
	put_in_order(&annotation);
	return annotation;
}

void annotation_free(struct annotation *annotation)
{
	ARRAY_FOREACH(function, annotation->functions) {
		free(function->lines.items);
		free(function->locations.items);
	}
	free(annotation->functions.items);
}
