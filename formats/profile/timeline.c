#include "formats/profile/timeline.h"

#include <stdlib.h>

struct timeline *timeline_create(struct interval whole, int64_t period_ns)
{
	struct timeline timeline = { .origin_ns = whole.start_ns,
				     .whole = { whole.start_ns,
						MAX(whole.end_ns, whole.start_ns + 1) },
				     .period_ns = MAX(period_ns, 1) };
	return xmemdup(&timeline, sizeof timeline);
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	free(timeline->slices.items);
	free(timeline->extents.items);
	free(timeline->lifetimes.items);
	free(timeline);
}

void timeline_take_facts(struct timeline *timeline, const struct timeline *other)
{
	timeline->origin_ns = MIN(timeline->origin_ns, other->origin_ns);
	timeline->period_ns = MAX(timeline->period_ns, other->period_ns);
	timeline->step_ns = MAX(timeline->step_ns, other->step_ns);
}

void timeline_add_slice(struct timeline *timeline, struct slice slice)
{
	slice.when = interval_overlap(slice.when, timeline->whole);
	if (interval_length(slice.when) <= 0)
		return;
	ARRAY_PUSH(timeline->slices, slice);
	timeline_extend(timeline, slice.sample, slice.when);
}

void timeline_extend(struct timeline *timeline, uint32_t sample, struct interval when)
{
	struct interval whole = timeline->whole;
	when.start_ns = MIN(MAX(when.start_ns, whole.start_ns), whole.end_ns - 1);
	when.end_ns = MIN(MAX(when.end_ns, when.start_ns + 1), whole.end_ns);
	while (timeline->extents.count <= sample)
		ARRAY_PUSH(timeline->extents, (struct interval){ 0 });
	timeline->extents.items[sample] = interval_hull(timeline->extents.items[sample], when);
}

struct interval timeline_extent(const struct timeline *timeline, uint32_t sample)
{
	return sample < timeline->extents.count && timeline->extents.items[sample].end_ns
		       ? timeline->extents.items[sample]
		       : timeline->whole;
}
