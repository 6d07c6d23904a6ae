#include "daemon/collector/aggregate/row_timeline.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/profile/slices.h"

/* Rows that have gone, or have lost their slices, give up their places. */
static void renumber(struct row_timeline *timeline)
{
	AUTO_FREE struct row **old = TAKE(timeline->rows.items);
	for (size_t i = 0; i < timeline->rows.count; i++)
		if (old[i])
			old[i]->place = 0;
	timeline->rows.count = timeline->rows.capacity = 0;
	size_t kept = 0;
	ARRAY_FOREACH(slice, timeline->slices) {
		struct row *row = old[slice->sample];
		if (!row)
			continue;
		if (!row->place) {
			ARRAY_PUSH(timeline->rows, row);
			row->place = timeline->rows.count;
		}
		timeline->slices.items[kept++] =
			(struct slice){ slice->when, row->place - 1, slice->flags, slice->waker };
	}
	timeline->slices.count = kept;
}

static uint64_t frame_at(const void *timeline, uint32_t place, uint32_t level)
{
	const struct stack *stack =
		((const struct row_timeline *)timeline)->rows.items[place]->key.stack;
	return level < stack->depth ? (uintptr_t)stack->frames[stack->depth - 1 - level] : 0;
}

static void coarsen(struct row_timeline *timeline)
{
	renumber(timeline);
	timeline->edition++;
	AUTO(key_set_free) struct key_set tracks = { 0 };
	AUTO_FREE uint32_t *track_of = xcalloc(timeline->rows.count, sizeof *track_of);
	for (size_t i = 0; i < timeline->rows.count; i++) {
		const struct row_key *key = &timeline->rows.items[i]->key;
		uint32_t ids[] = { key->origin->pid, key->tid };
		track_of[i] = key_set_add(&tracks, ids, sizeof ids).number;
	}
	struct sample_source source = { timeline, track_of, tracks.count, frame_at,
					MAX(timeline->period_ns, 1) };
	slices_coarsen(&timeline->slices, &source, MOST_SLICES / 3 * 2, &timeline->step_ns);
}

void row_timeline_add(struct row_timeline *timeline, struct row *row, struct slice slice)
{
	if (timeline->slices.count >= MOST_SLICES)
		coarsen(timeline);
	if (!row->place) {
		ARRAY_PUSH(timeline->rows, row);
		row->place = timeline->rows.count;
	}
	slice.sample = row->place - 1;
	ARRAY_PUSH(timeline->slices, slice);
}

struct slice_handle row_timeline_last(const struct row_timeline *timeline)
{
	return (struct slice_handle){ timeline->edition, timeline->slices.count - 1 };
}

void row_timeline_set_waker(struct row_timeline *timeline, struct slice_handle handle,
			    uint32_t waker)
{
	if (handle.edition == timeline->edition && handle.index < timeline->slices.count)
		timeline->slices.items[handle.index].waker = waker;
}

void row_timeline_forget(struct row_timeline *timeline, const struct row *row)
{
	if (row->place)
		timeline->rows.items[row->place - 1] = NULL;
}

static void drop_origins(struct row_timeline *timeline, size_t kept)
{
	while (timeline->origins.count > kept) {
		struct origin *origin = timeline->origins.items[--timeline->origins.count];
		if (origin->listed_in == timeline)
			origin->listed_in = NULL;
		origin_release(origin);
	}
}

static int longest_first(const void *left, const void *right)
{
	int64_t a = interval_length((*(struct origin *const *)left)->lifetime),
		b = interval_length((*(struct origin *const *)right)->lifetime);
	return (a < b) - (a > b);
}

static void list_origin(struct row_timeline *timeline, struct origin *origin)
{
	if (timeline->origins.count >= MOST_LIFETIMES) {
		qsort(timeline->origins.items, timeline->origins.count, sizeof origin,
		      longest_first);
		drop_origins(timeline, MOST_LIFETIMES / 2);
	}
	origin_hold(origin);
	ARRAY_PUSH(timeline->origins, origin);
}

void row_timeline_add_origin(struct row_timeline *timeline, struct origin *origin,
			     struct interval when)
{
	origin->lifetime = interval_hull(origin->lifetime, when);
	if (origin->listed_in != timeline)
		list_origin(timeline, origin);
	origin->listed_in = timeline;
}

/* Returns the counterpart of each of `from`'s rows, or NULL, for the caller to free. */
static struct row **copy(struct row_timeline *to, struct row *to_rows,
			 const struct row_timeline *from, bool is_whole)
{
	to->period_ns = MAX(to->period_ns, from->period_ns);
	to->step_ns = MAX(to->step_ns, from->step_ns);
	struct row **counterparts = xcalloc(from->rows.count, sizeof *counterparts);
	for (size_t i = 0; i < from->rows.count; i++)
		if (from->rows.items[i])
			counterparts[i] = rows_find(to_rows, &from->rows.items[i]->key);
	ARRAY_FOREACH(slice, from->slices)
		if (counterparts[slice->sample] && (is_whole || !(slice->flags & SLICE_SAVED)))
			row_timeline_add(to, counterparts[slice->sample],
					 (struct slice){ slice->when, 0,
							 slice->flags & ~SLICE_SAVED,
							 slice->waker });
	ARRAY_FOREACH(origin, from->origins)
		if (is_whole || (*origin)->lifetime.end_ns > from->saved_ns)
			list_origin(to, *origin);
	return counterparts;
}

void row_timeline_copy(struct row_timeline *to, struct row *to_rows,
		       const struct row_timeline *from)
{
	free(copy(to, to_rows, from, true));
}

void row_timeline_save(struct row_timeline *to, struct row *to_rows, struct row_timeline *from,
		       bool is_whole, int64_t now_ns)
{
	AUTO_FREE struct row **counterparts = copy(to, to_rows, from, is_whole);
	ARRAY_FOREACH(slice, from->slices)
		slice->flags |= counterparts[slice->sample] ? SLICE_SAVED : 0;
	from->saved_ns = now_ns;
}

struct row_timeline row_timeline_take(struct row_timeline *timeline)
{
	struct row_timeline taken = *timeline;
	ARRAY_FOREACH(origin, taken.origins)
		if ((*origin)->listed_in == timeline)
			(*origin)->listed_in = NULL;
	*timeline = (struct row_timeline){ .edition = taken.edition + 1 };
	return taken;
}

void row_timeline_free(struct row_timeline *timeline)
{
	drop_origins(timeline, 0);
	free(timeline->origins.items);
	free(timeline->slices.items);
	free(timeline->rows.items);
}
