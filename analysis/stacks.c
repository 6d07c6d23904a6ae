#include "analysis/stacks.h"

#include "analysis/select/frames.h"
#include "analysis/select/ownership.h"
#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/profile/labels.h"

#include <math.h>
#include <string.h>

struct stack_key {
	const char *thread, *state;
	uint32_t frames[];
};

/* Returns each location's frame, for the caller to free. */
static uint32_t *list_frames(struct stacks *stacks, const struct profile *profile)
{
	AUTO(ranking_free) struct ranking groups = { 0 };
	uint32_t *frame_of = ranking_group_frames(&groups, profile, GROUP_BY_LINE);
	size_t line_count = groups.rows.count;
	ARRAY_FOREACH(row, groups.rows)
		ARRAY_PUSH(stacks->frames, *row);

	groups.rows.count = 0;
	AUTO_FREE uint32_t *function_of = ranking_group_frames(&groups, profile, GROUP_BY_FUNCTION);
	ARRAY_FOREACH(row, groups.rows) {
		row->line = 0;
		ARRAY_PUSH(stacks->frames, *row);
	}

	AUTO_FREE uint8_t *owners = frame_owners(profile);
	for (size_t i = 0; i < profile->locations.count; i++)
		if (owners[i] <= OWNER_RUNTIME || profile->locations.items[i].line <= 0)
			frame_of[i] = line_count + function_of[i];
	return frame_of;
}

static int heavier_first(const void *left, const void *right)
{
	const struct whole_stack *a = left, *b = right;
	int order = (a->amounts.total < b->amounts.total) - (a->amounts.total > b->amounts.total);
	return order ?: (a->depth > b->depth) - (a->depth < b->depth);
}

struct stacks stacks_compute(const struct profile *profile, const struct metric *metric)
{
	struct stacks stacks = { .keys = xcalloc(1, sizeof *stacks.keys) };
	AUTO_FREE uint32_t *frame_of = list_frames(&stacks, profile);
	AUTO_FREE uint8_t *traits = frame_traits(profile);
	AUTO_FREE struct stack_key *wanted = NULL;
	size_t room = 0;

	ARRAY_FOREACH(sample, profile->samples) {
		uint32_t depth = depth_without_start_up(sample, traits);
		if (!depth || !metric_shows(metric, sample))
			continue;
		size_t size = sizeof *wanted + depth * sizeof *wanted->frames;
		wanted = array_make_room(wanted, &room, size, 1);
		wanted->thread = sample_thread(sample).name;
		wanted->state = sample_label(sample, "state");
		if (strcmp(wanted->state, "running") == 0 || strcmp(wanted->state, "runnable") == 0)
			wanted->state = "running"; /* The cpu time tells these apart. */
		for (uint32_t level = 0; level < depth; level++)
			wanted->frames[level] = frame_of[sample->stack[level]];

		struct key key = key_set_add(stacks.keys, wanted, size);
		const struct stack_key *kept = key.bytes;
		if (key.number >= stacks.list.count)
			ARRAY_PUSH(stacks.list, (struct whole_stack){ .thread = kept->thread,
								      .state = kept->state,
								      .frames = kept->frames,
								      .depth = depth });
		row_add_sample(&stacks.list.items[key.number].amounts, metric, sample, true);
		stacks.list.items[key.number].amounts.calls.entered += metric_calls(metric, sample);
	}
	if (stacks.list.count)
		qsort(stacks.list.items, stacks.list.count, sizeof *stacks.list.items,
		      heavier_first);
	double reach = 0;
	ARRAY_FOREACH(stack, stacks.list)
		stack->reach = reach += fabs((double)stack->amounts.total);
	return stacks;
}

const struct whole_stack *stacks_at(const struct stacks *stacks, double point)
{
	size_t low = 0, high = stacks->list.count - 1;
	double wanted = point * stacks->list.items[high].reach;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (stacks->list.items[middle].reach > wanted)
			high = middle;
		else
			low = middle + 1;
	}
	return &stacks->list.items[low];
}

void stacks_free(struct stacks *stacks)
{
	key_set_free(stacks->keys);
	free(stacks->keys);
	free(stacks->list.items);
	free(stacks->frames.items);
}
