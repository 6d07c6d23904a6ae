#include "analysis/waits/graph.h"

#include <stdlib.h>

enum { LONGEST_CHAIN = 16, MOST_PASSED_OVER = 32 };
#define FARTHEST_HOLD_NS SECOND_NS

static int compare_parts(const void *left, const void *right)
{
	const struct covered *a = left, *b = right;
	return (a->group > b->group) - (a->group < b->group)
		       ?: (a->when.start_ns > b->when.start_ns) - (a->when.start_ns < b->when.start_ns)
		       ?: (a->slice > b->slice) - (a->slice < b->slice);
}

static void cover_sort(struct cover *cover)
{
	if (cover->parts.count)
		qsort(cover->parts.items, cover->parts.count, sizeof(struct covered),
		      compare_parts);
}

static void cover_trim(struct cover *cover)
{
	size_t kept = 0;
	ARRAY_FOREACH(part, cover->parts) {
		const struct covered *before = kept ? &cover->parts.items[kept - 1] : NULL;
		if (before && before->group == part->group)
			part->when.start_ns = MAX(part->when.start_ns, before->when.end_ns);
		if (interval_length(part->when) > 0)
			cover->parts.items[kept++] = *part;
	}
	cover->parts.count = kept;
}

/* NULL if the group has none. */
static const struct covered *cover_nearest(const struct cover *cover, uint64_t group,
					   int64_t time_ns)
{
	const struct covered *parts = cover->parts.items, *nearest = NULL;
	size_t low = 0, high = cover->parts.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (parts[middle].group != group ? parts[middle].group < group
						 : parts[middle].when.end_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low ? low - 1 : 0; i <= low && i < cover->parts.count; i++)
		if (parts[i].group == group &&
		    (!nearest || interval_distance(parts[i].when, time_ns) <
					 interval_distance(nearest->when, time_ns)))
			nearest = &parts[i];
	return nearest;
}

static uint64_t queue_of(const struct wait_facts *facts)
{
	return (uint64_t)facts->object << 32 | facts->stack;
}

bool wait_graph_is_lock(const struct wait_graph *graph, const struct wait_facts *facts)
{
	return wait_kind_is_lock(facts->kind) ||
	       ((facts->kind == WAIT_FUTEX || facts->kind == WAIT_SEMAPHORE) &&
		facts->object != NO_OBJECT && graph->is_held[facts->object]);
}

struct wait_graph wait_graph_create(const struct profile *profile)
{
	struct wait_graph graph = { .tracks = tracks_create(profile) };
	const struct tracks *tracks = &graph.tracks;
	graph.wakers = wakers_find(tracks);
	graph.is_held = xcalloc(tracks->kinds.object_count, sizeof *graph.is_held);
	for (uint32_t slice = 0; slice < tracks->slice_count; slice++) {
		const uint32_t *held = slice_facts(tracks, slice)->held;
		for (size_t i = 0; i < MOST_HELD && held[i] != NO_OBJECT; i++) {
			graph.is_held[held[i]] = true;
			ARRAY_PUSH(graph.holds.parts,
				   (struct covered){ held[i], tracks->slices[slice].when, slice });
		}
	}
	for (uint32_t slice = 0; slice < tracks->slice_count; slice++) {
		const struct wait_facts *facts = slice_facts(tracks, slice);
		if (wait_graph_is_lock(&graph, facts) && facts->object != NO_OBJECT)
			ARRAY_PUSH(graph.queues.parts,
				   (struct covered){ queue_of(facts), tracks->slices[slice].when,
						     slice });
	}
	cover_sort(&graph.holds);
	cover_sort(&graph.queues);
	cover_trim(&graph.holds);
	cover_trim(&graph.queues);
	return graph;
}

void wait_graph_free(struct wait_graph *graph)
{
	tracks_free(&graph->tracks);
	free(graph->wakers);
	free(graph->is_held);
	free(graph->holds.parts.items);
	free(graph->queues.parts.items);
}

uint32_t wait_graph_holder(const struct wait_graph *graph, uint32_t object, int64_t time_ns)
{
	const struct covered *part = cover_nearest(&graph->holds, object, time_ns);
	return part ? part->slice : NO_SLICE;
}

uint32_t wait_graph_fellow_waiter(const struct wait_graph *graph, uint32_t slice, int64_t time_ns)
{
	const struct covered *part = cover_nearest(
		&graph->queues, queue_of(slice_facts(&graph->tracks, slice)), time_ns);
	return part && !interval_distance(part->when, time_ns) ? part->slice : NO_SLICE;
}

/* The waits that have been followed so far. */
struct chain {
	const struct wait_graph *graph;
	int64_t time_ns;
	uint32_t slices[LONGEST_CHAIN];
	size_t length;
	bool is_inferred;
};

static bool has_track(const struct chain *chain, uint32_t track)
{
	for (size_t i = 0; i < chain->length; i++)
		if (slice_track(&chain->graph->tracks, chain->slices[i]) == track)
			return true;
	return false;
}

/* While it is waited for, a thread waits neither for its waiter nor for work. */
static bool may_be_cause(const struct chain *chain, uint32_t slice)
{
	const struct wait_graph *graph = chain->graph;
	const struct wait_facts *facts = slice_facts(&graph->tracks, slice),
				*waiters = slice_facts(&graph->tracks,
						       chain->slices[chain->length - 1]);
	if (!facts->kind)
		return true;
	if (has_track(chain, graph->wakers[slice].track))
		return false;
	if (wait_graph_is_lock(graph, waiters))
		return facts->object != waiters->object ||
		       slice_is_long_wait(&graph->tracks, slice);
	return !facts->is_for_work && !(facts->is_in_team && waiters->is_in_team);
}

/* Goes outwards from the time, the nearer side first. */
static uint32_t find_stand_in(const struct chain *chain, uint32_t track, int64_t farthest_ns)
{
	const struct tracks *tracks = &chain->graph->tracks;
	const struct track *own = &tracks->list.items[track];
	uint32_t after = track_slice_from(tracks, track, chain->time_ns), before = after;
	for (int i = 0; i < MOST_PASSED_OVER; i++) {
		int64_t back_ns = before > own->first
					  ? interval_distance(tracks->slices[before - 1].when,
							      chain->time_ns)
					  : INT64_MAX,
			ahead_ns = after < own->end ? interval_distance(tracks->slices[after].when,
									chain->time_ns)
						    : INT64_MAX;
		if (MIN(back_ns, ahead_ns) > farthest_ns)
			break;
		uint32_t slice = back_ns <= ahead_ns ? --before : after++;
		if (may_be_cause(chain, slice))
			return slice;
	}
	return NO_SLICE;
}

static uint32_t follow_waker(struct chain *chain, uint32_t wait)
{
	const struct tracks *tracks = &chain->graph->tracks;
	struct waker waker = chain->graph->wakers[wait];
	if (waker.track == NO_TRACK || has_track(chain, waker.track))
		return NO_SLICE;
	uint32_t there = track_slice_near(tracks, waker.track, chain->time_ns);
	if (there == NO_SLICE)
		return NO_SLICE;
	bool is_long = slice_is_long_wait(tracks, wait);
	uint32_t found =
		find_stand_in(chain, waker.track,
			      MAX(tracks_slack_ns(tracks) * (is_long ? 1 : MOST_PASSED_OVER),
				  tracks->profile->timeline->step_ns));
	if (found == NO_SLICE && !is_long)
		return NO_SLICE;
	chain->is_inferred |= waker.is_inferred;
	return found == NO_SLICE ? there : found;
}

static uint32_t follow(struct chain *chain, uint32_t wait)
{
	const struct wait_graph *graph = chain->graph;
	const struct wait_facts *facts = slice_facts(&graph->tracks, wait);
	if (!wait_graph_is_lock(graph, facts))
		return follow_waker(chain, wait);
	const struct covered *hold = cover_nearest(&graph->holds, facts->object, chain->time_ns);
	int64_t distance_ns = hold ? interval_distance(hold->when, chain->time_ns) : INT64_MAX;
	bool is_long = slice_is_long_wait(&graph->tracks, wait);
	if (distance_ns <= (is_long ? tracks_slack_ns(&graph->tracks) : FARTHEST_HOLD_NS))
		return hold->slice;
	uint32_t found = follow_waker(chain, wait);
	/* The holder is known, but not whether this slice of it lay within the hold. */
	chain->is_inferred |= found != NO_SLICE && !is_long;
	return found == NO_SLICE && distance_ns <= FARTHEST_HOLD_NS ? hold->slice : found;
}

static bool has_slice(const struct chain *chain, uint32_t slice)
{
	for (size_t i = 0; i < chain->length; i++)
		if (chain->slices[i] == slice)
			return true;
	return false;
}

/* A stand-in holds for a grain, and the next is drawn anew. */
static struct interval valid_part(const struct tracks *tracks, uint32_t slice, int64_t time_ns)
{
	if (slice != NO_SLICE && !interval_distance(tracks->slices[slice].when, time_ns))
		return tracks->slices[slice].when;
	int64_t start_ns = time_ns - time_ns % tracks->grain_ns;
	return (struct interval){ start_ns, start_ns + tracks->grain_ns };
}

/* One who only waits for the same thing is not the other side. */
static bool queue_together(const struct wait_graph *graph, const struct wait_facts *a,
			   const struct wait_facts *b)
{
	return a->kind == b->kind && a->object == b->object &&
	       (wait_graph_is_lock(graph, a) || a->kind == WAIT_SIGNAL);
}

struct cause wait_graph_cause(const struct wait_graph *graph, uint32_t slice, int64_t time_ns)
{
	const struct tracks *tracks = &graph->tracks;
	const struct wait_facts *own = slice_facts(tracks, slice);
	struct chain chain = { graph, time_ns, { 0 }, 0, false };
	struct cause cause = { NO_SLICE, NO_SLICE, false, slice_track(tracks, slice),
			       valid_part(tracks, slice, time_ns) };
	bool has_passed_lock = false, is_direct = true;
	for (uint32_t wait = slice;
	     slice_facts(tracks, wait)->kind && chain.length < LONGEST_CHAIN;) {
		const struct wait_facts *facts = slice_facts(tracks, wait);
		chain.slices[chain.length++] = wait;
		uint32_t next = follow(&chain, wait);
		if (next != NO_SLICE || graph->wakers[wait].track != NO_TRACK)
			cause.valid =
				interval_overlap(cause.valid, valid_part(tracks, next, time_ns));
		if (next == NO_SLICE || has_slice(&chain, next))
			break;
		is_direct &= wait == slice || queue_together(graph, own, facts);
		cause.direct = is_direct ? next : cause.direct;
		cause.is_inferred = is_direct ? chain.is_inferred : cause.is_inferred;
		cause.last = wait = next;
		has_passed_lock |= wait_graph_is_lock(graph, facts);
		cause.track = has_passed_lock ? cause.track : slice_track(tracks, next);
	}
	return cause;
}
