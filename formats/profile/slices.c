#include "formats/profile/slices.h"

#include "common/cleanup.h"
#include "formats/profile/stalls_to_keep.h"

#include <string.h>

enum {
	LONG_WAIT_PERIODS = 3, /* A shorter one is not worth a slice of its own. */
	PIECES_OF_STALL = 16,  /* Enough to tell it from chance afterwards. */
	SHARE_OF_STALLS = 4,   /* They may take one part in so many of the slices. */
};

static int earlier_first(const void *left, const void *right)
{
	const struct slice *a = left, *b = right;
	return (a->when.start_ns > b->when.start_ns) - (a->when.start_ns < b->when.start_ns)
		       ?: (a->sample > b->sample) - (a->sample < b->sample);
}

static void sort_track(struct slice *slices, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (slices[i].when.start_ns < slices[i - 1].when.start_ns) {
			qsort(slices, count, sizeof *slices, earlier_first);
			return;
		}
	}
}

/* A thread's slices nearly always come in order, so dealing them out is all that it takes. */
static void sort(slice_list *slices, const struct sample_source *source)
{
	AUTO_FREE size_t *next = xcalloc(source->track_count + 1, sizeof *next);
	ARRAY_FOREACH(slice, *slices)
		next[source->track_of[slice->sample] + 1]++;
	for (size_t track = 1; track < source->track_count; track++)
		next[track] += next[track - 1];
	AUTO_FREE struct slice *unsorted = xmemdup(slices->items, slices->count * sizeof *unsorted);
	for (size_t i = 0; i < slices->count; i++)
		slices->items[next[source->track_of[unsorted[i].sample]]++] = unsorted[i];
	for (size_t track = 0, first = 0; track < source->track_count; first = next[track++])
		sort_track(slices->items + first, next[track] - first);
}

static bool are_one_wait(const struct slice *first, const struct slice *second)
{
	return first->sample == second->sample && first->flags & SLICE_ONE_WAIT &&
	       second->flags & SLICE_CONTINUES && !((first->flags ^ second->flags) & SLICE_SAVED);
}

static bool are_one(const struct slice *first, const struct slice *second)
{
	return first->sample == second->sample && first->when.end_ns == second->when.start_ns &&
	       first->flags == second->flags && !(first->flags & SLICE_STORED_FLAGS) &&
	       first->waker == second->waker;
}

static void join(slice_list *slices, bool (*belong)(const struct slice *, const struct slice *))
{
	struct slice *last = slices->items;
	for (size_t i = 1; i < slices->count; i++) {
		if (belong(last, &slices->items[i])) {
			last->when = interval_hull(last->when, slices->items[i].when);
			last->waker = slices->items[i].waker ?: last->waker;
		} else {
			*++last = slices->items[i];
		}
	}
	slices->count = last + 1 - slices->items;
}

static bool ends_track(const slice_list *slices, const struct sample_source *source, size_t index)
{
	return index + 1 == slices->count ||
	       source->track_of[slices->items[index].sample] !=
		       source->track_of[slices->items[index + 1].sample];
}

void slices_tidy(slice_list *slices, const struct sample_source *source)
{
	if (!slices->count)
		return;
	sort(slices, source);
	join(slices, are_one_wait);
	for (size_t i = 0; i < slices->count; i++) {
		struct slice *slice = &slices->items[i];
		bool may_be_longer = ends_track(slices, source, i) ||
				     (slice[0].flags | slice[1].flags) & SLICE_CONTINUES;
		if (interval_length(slice->when) < LONG_WAIT_PERIODS * source->period_ns &&
		    !may_be_longer)
			slice->flags &= ~SLICE_ONE_WAIT;
	}
	join(slices, are_one);
}

/* One pass over one track. */
struct pass {
	const struct slice *in, *end;
	const int64_t *stall_ns; /* In step with `in`; see stalls_to_keep(). */
	struct slice *out;
	int64_t step_ns;
};

static int64_t cell_of(const struct pass *pass)
{
	return *pass->stall_ns ? MIN(MAX(*pass->stall_ns / PIECES_OF_STALL, 1), pass->step_ns)
			       : pass->step_ns;
}

/* The lot depends on the time alone, so that equal input gives equal output. */
static bool wins_lot(const struct slice *slice, int64_t among_ns, int64_t step_ns)
{
	uint64_t lot = scramble((uint64_t)slice->when.start_ns ^ scramble(step_ns));
	return (int64_t)(lot % (uint64_t)among_ns) < interval_length(slice->when);
}

/* Takes the next slice, and those that share its cell. */
static struct slice take_cell(struct pass *pass)
{
	int64_t cell_ns = cell_of(pass), stall_ns = *pass->stall_ns++;
	struct slice merged = *pass->in++;
	if (interval_length(merged.when) >= cell_ns || (stall_ns && merged.flags & SLICE_ONE_WAIT))
		return merged;
	int64_t cell = merged.when.start_ns / cell_ns;
	for (;
	     pass->in < pass->end && *pass->stall_ns == stall_ns &&
	     pass->in->when.start_ns / cell_ns == cell && interval_length(pass->in->when) < cell_ns;
	     pass->in++, pass->stall_ns++) {
		/* Slices overlap only in a file that was given twice, or is damaged. */
		merged.when.end_ns = MIN(merged.when.end_ns + interval_length(pass->in->when),
					 MAX(merged.when.end_ns, pass->in->when.end_ns));
		if (wins_lot(pass->in, interval_length(merged.when), pass->step_ns)) {
			merged.sample = pass->in->sample;
			merged.waker = pass->in->waker;
		}
		merged.flags = SLICE_COARSE | (merged.flags & pass->in->flags & SLICE_SAVED);
	}
	return merged;
}

static void coarsen_track(struct pass *pass)
{
	bool is_brief = pass->end[-1].when.end_ns - pass->in->when.start_ns < pass->step_ns;
	struct slice *open = NULL; /* The last one, if the next may lengthen it. */
	while (pass->in < pass->end) {
		bool is_stall = *pass->stall_ns;
		struct slice slice = take_cell(pass);
		if (is_brief && !is_stall)
			continue;
		if (open && !is_stall && open->sample == slice.sample &&
		    open->waker == slice.waker && open->flags == slice.flags &&
		    open->when.end_ns == slice.when.start_ns) {
			open->when.end_ns = slice.when.end_ns;
			continue;
		}
		*pass->out = slice;
		open = !is_stall && slice.flags & SLICE_COARSE ? pass->out : NULL;
		pass->out++;
	}
}

void slices_coarsen(slice_list *slices, const struct sample_source *source, size_t most,
		    int64_t *step_ns)
{
	slices_tidy(slices, source);
	/* At first the step stays, as the slices since the last time are still fine. */
	for (int64_t next_ns = MAX(*step_ns, 2 * source->period_ns); slices->count > most;
	     next_ns = next_ns > INT64_MAX / 4 ? INT64_MAX : 2 * next_ns) {
		size_t most_stalls =
			next_ns == INT64_MAX ? 0 : most / SHARE_OF_STALLS / (PIECES_OF_STALL + 1);
		AUTO_FREE int64_t *stall_ns =
			stalls_to_keep(slices, source, *step_ns, next_ns, most_stalls);
		struct pass pass = { slices->items, NULL, stall_ns, slices->items, next_ns };
		for (size_t i = 0; i < slices->count; i++) {
			if (!ends_track(slices, source, i))
				continue;
			pass.end = slices->items + i + 1;
			coarsen_track(&pass);
		}
		slices->count = pass.out - slices->items;
		*step_ns = next_ns;
	}
}
