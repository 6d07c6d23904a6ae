#include "formats/profile/stalls_to_keep.h"

#include "common/cleanup.h"
#include "common/key_set.h"

#include <math.h>

enum {
	LEAST_OBSERVATIONS = 8,
	OUTLASTING_STEPS = 16, /* What lasts so many is still plain to see. */
	MOST_AT_ONE_FRAME = 8,
};
static const double LEAST_SURPRISE = 15; /* Minus the logarithm of its chance. */

/* The time for which a frame stayed on a thread's stack, or for which one wait lasted. */
struct stay {
	size_t first, end; /* Slices. */
	int64_t length_ns;
	double observations;
	uint32_t place; /* Its track and frame. */
	bool is_wait;
};

struct open_frame {
	uint64_t frame;
	size_t first;
	double observations_before;
	int64_t busy_before_ns;
};

struct search {
	const slice_list *slices;
	const struct sample_source *source;
	int64_t old_step_ns, longest_ns;
	struct key_set places;
	ARRAY(int64_t) place_ns;
	ARRAY(struct stay) stays;
	/* Of the present track. */
	uint32_t track;
	ARRAY(struct open_frame) stack;
	double observations;
	int64_t busy_ns;
};

static uint32_t place_of(struct search *search, uint64_t frame, bool is_wait)
{
	uint64_t place[] = { search->track, frame, is_wait };
	struct key key = key_set_add(&search->places, place, sizeof place);
	if (key.is_new)
		ARRAY_PUSH(search->place_ns, 0);
	return key.number;
}

static void offer(struct search *search, struct stay stay)
{
	if (stay.observations >= LEAST_OBSERVATIONS && stay.length_ns < search->longest_ns)
		ARRAY_PUSH(search->stays, stay);
}

/* Frames that came and went together count as the outermost of them. */
static void close_frames(struct search *search, size_t depth, size_t end)
{
	for (size_t level = depth; level < search->stack.count; level++) {
		const struct open_frame *open = &search->stack.items[level];
		if (level > depth && open[-1].first == open->first)
			continue;
		struct stay stay = { open->first,
				     end,
				     search->busy_ns - open->busy_before_ns,
				     search->observations - open->observations_before,
				     place_of(search, open->frame, false),
				     false };
		search->place_ns.items[stay.place] += stay.length_ns;
		offer(search, stay);
	}
	search->stack.count = depth;
}

static void follow(struct search *search, size_t index)
{
	const struct sample_source *source = search->source;
	const struct slice *slice = &search->slices->items[index];
	uint32_t level = 0;
	uint64_t frame;
	while ((frame = source->frame_at(source->context, slice->sample, level)) &&
	       level < search->stack.count && search->stack.items[level].frame == frame)
		level++;
	close_frames(search, level, index);
	for (; frame; frame = source->frame_at(source->context, slice->sample, ++level))
		ARRAY_PUSH(search->stack, (struct open_frame){ frame, index, search->observations,
							       search->busy_ns });
	double observations = slice_observations(slice, source->period_ns, search->old_step_ns);
	search->observations += observations;
	search->busy_ns += MIN(interval_length(slice->when), INT64_MAX / 2 - search->busy_ns);
	if (slice->flags & SLICE_ONE_WAIT)
		offer(search,
		      (struct stay){ index, index + 1, interval_length(slice->when), observations,
				     place_of(search, slice->sample, true), true });
}

/* Drops those of the track's stays, from `first` on, that chance explains. */
static void end_track(struct search *search, size_t end, size_t first)
{
	close_frames(search, 0, end);
	size_t kept = first;
	for (size_t i = first; i < search->stays.count; i++) {
		struct stay stay = search->stays.items[i];
		double share = (double)search->place_ns.items[stay.place] / (double)search->busy_ns;
		if (stay.is_wait ||
		    (share < 0.5 && stay.observations * -log(share) >= LEAST_SURPRISE))
			search->stays.items[kept++] = stay;
	}
	search->stays.count = kept;
	search->observations = 0;
	search->busy_ns = 0;
}

static void find_stays(struct search *search)
{
	size_t first_stay = 0;
	for (size_t i = 0; i < search->slices->count; i++) {
		uint32_t track = search->source->track_of[search->slices->items[i].sample];
		if (i && track != search->track) {
			end_track(search, i, first_stay);
			first_stay = search->stays.count;
		}
		search->track = track;
		follow(search, i);
	}
	end_track(search, search->slices->count, first_stay);
}

static int longest_first(const void *left, const void *right)
{
	const struct stay *a = left, *b = right;
	return (a->length_ns < b->length_ns) - (a->length_ns > b->length_ns)
		       ?: (a->first > b->first) - (a->first < b->first);
}

/* Every place gets its longest before any gets a second, so that the waits of a thousand idle
 * threads do not crowd out the one stall of another. */
static void choose(struct search *search, size_t most, int64_t *stall_ns)
{
	if (!search->stays.items)
		return;
	qsort(search->stays.items, search->stays.count, sizeof(struct stay), longest_first);
	AUTO_FREE uint8_t *taken = xcalloc(search->places.count, 1);
	for (int round = 0; round < MOST_AT_ONE_FRAME; round++) {
		ARRAY_FOREACH(stay, search->stays) {
			if (!most || taken[stay->place] > round || stall_ns[stay->first] ||
			    stall_ns[stay->end - 1])
				continue;
			for (size_t i = stay->first; i < stay->end; i++)
				stall_ns[i] = stall_ns[i] ?: stay->length_ns;
			taken[stay->place]++;
			most--;
		}
	}
}

int64_t *stalls_to_keep(const slice_list *slices, const struct sample_source *source,
			int64_t old_step_ns, int64_t new_step_ns, size_t most)
{
	struct search search = { slices, source, old_step_ns,
				 .longest_ns = MIN(new_step_ns, INT64_MAX / OUTLASTING_STEPS) *
					       OUTLASTING_STEPS };
	int64_t *stall_ns = xcalloc(slices->count, sizeof *stall_ns);
	find_stays(&search);
	choose(&search, most, stall_ns);
	key_set_free(&search.places);
	free(search.place_ns.items);
	free(search.stays.items);
	free(search.stack.items);
	return stall_ns;
}
