#include "analysis/waits/wakers.h"

#include "common/cleanup.h"
#include "common/key_set.h"

enum { MOST_CANDIDATES = 256 };
#define SLOWEST_EXIT_NS (200 * MILLISECOND_NS) /* From a last record to the parent's waking. */

/* Sorted by `id`, and then by `end_ns`. */
struct entry {
	int64_t id, end_ns, start_ns;
	uint32_t track;
};

typedef ARRAY(struct entry) entry_list;

struct finder {
	const struct tracks *tracks;
	entry_list by_tid, by_pid, by_parent;
	bool *does_io, *is_in_team; /* By track. */
};

static const struct waker nobody = { NO_TRACK, false };

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return (a->id > b->id) - (a->id < b->id)
		       ?: (a->end_ns > b->end_ns) - (a->end_ns < b->end_ns)
		       ?: (a->track > b->track) - (a->track < b->track);
}

static void sort(entry_list *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof *list->items, compare_entries);
}

/* The first with that id that ends at `end_ns` or later, or whatever follows. */
static size_t seek(const entry_list *list, int64_t id, int64_t end_ns)
{
	size_t low = 0, high = list->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (compare_entries(&list->items[middle], &(struct entry){ id, end_ns, 0, 0 }) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

#define FOR_EACH_ENTRY(entry, list, wanted, from_ns)                   \
	for (size_t at_ = seek(list, wanted, from_ns),                 \
		    last_ = MIN(at_ + MOST_CANDIDATES, (list)->count); \
	     at_ < last_ && ((entry) = &(list)->items[at_])->id == (wanted); at_++)

/* A child without samples is listed too, or its wait would go to a sibling. */
static void list_children(struct finder *finder)
{
	AUTO(key_set_free) struct key_set pids = { 0 };
	ARRAY_FOREACH(lifetime, finder->tracks->profile->timeline->lifetimes) {
		struct key key = key_set_add(&pids, &lifetime->pid, sizeof lifetime->pid);
		if (key.number >= finder->by_parent.count)
			ARRAY_PUSH(finder->by_parent,
				   (struct entry){ 0, 0, lifetime->when.start_ns, NO_TRACK });
		struct entry *child = &finder->by_parent.items[key.number];
		child->id = child->id ?: lifetime->parent;
		child->start_ns = MIN(child->start_ns, lifetime->when.start_ns);
		child->end_ns = MAX(child->end_ns, lifetime->when.end_ns);
	}
	for (size_t i = 0; i < finder->tracks->list.count; i++) {
		const struct track *track = &finder->tracks->list.items[i];
		uint32_t number;
		if (track->pid == track->tid &&
		    key_set_find(&pids, &track->pid, sizeof track->pid, &number))
			finder->by_parent.items[number].track = i;
	}
	sort(&finder->by_parent);
}

static void list_threads(struct finder *finder)
{
	const struct tracks *tracks = finder->tracks;
	for (size_t i = 0; i < tracks->list.count; i++) {
		const struct track *track = &tracks->list.items[i];
		ARRAY_PUSH(finder->by_tid, (struct entry){ track->tid, track->life.end_ns,
							   track->life.start_ns, i });
		ARRAY_PUSH(finder->by_pid, (struct entry){ track->pid, track->life.end_ns,
							   track->life.start_ns, i });
	}
	sort(&finder->by_tid);
	sort(&finder->by_pid);
	for (size_t i = 0; i < tracks->profile->samples.count; i++) {
		const struct wait_facts *facts = &tracks->kinds.of[i];
		finder->does_io[tracks->track_of[i]] |=
			facts->kind >= WAIT_PIPE && facts->kind <= WAIT_EVENTS;
		finder->is_in_team[tracks->track_of[i]] |= facts->is_in_team;
	}
}

/* Threads in different PID namespaces may have one id. */
static struct waker find_thread(const struct finder *finder, uint32_t waiter, int64_t tid)
{
	const struct track *list = finder->tracks->list.items;
	const struct entry *entry;
	uint32_t found = NO_TRACK;
	FOR_EACH_ENTRY(entry, &finder->by_tid, tid, 0)
	if (found == NO_TRACK || list[entry->track].pid == list[waiter].pid)
		found = entry->track;
	return (struct waker){ found, false };
}

/* A time at which the wait surely went on, as near its end as can be. */
static int64_t probe_of(const struct tracks *tracks, uint32_t slice)
{
	struct interval when = tracks->slices[slice].when;
	return when.end_ns - 1 - MIN(interval_length(when) / 2, tracks->period_ns * 3 / 2);
}

static bool is_at_work(const struct tracks *tracks, uint32_t track, int64_t time_ns)
{
	uint32_t slice = track_slice_near(tracks, track, time_ns);
	return slice != NO_SLICE && !slice_facts(tracks, slice)->is_in_team;
}

/* The last to arrive is the one that was still at work. In a brief wait the samples are too far
 * apart for that, so it is the one that was at work nearest in time. */
static struct waker find_in_team(const struct finder *finder, uint32_t slice)
{
	enum { TRIES = 4 };
	const struct tracks *tracks = finder->tracks;
	uint32_t waiter = slice_track(tracks, slice);
	int64_t pid = tracks->list.items[waiter].pid, time_ns = probe_of(tracks, slice);
	for (int i = 0; i < TRIES; i++, time_ns -= tracks->period_ns) {
		const struct entry *entry;
		uint32_t found = NO_TRACK, count = 0;
		FOR_EACH_ENTRY(entry, &finder->by_pid, pid, time_ns)
		if (entry->track != waiter &&
		    (finder->is_in_team[entry->track] ||
		     tracks->list.items[entry->track].tid == pid) &&
		    is_at_work(tracks, entry->track, time_ns) &&
		    scramble(slice + ((uint64_t)entry->track << 32)) % ++count == 0)
			found = entry->track;
		if (found != NO_TRACK)
			return (struct waker){ found, true };
	}
	return nobody;
}

/* Of several threads, one that deals with descriptors at all, and was not idle. */
static struct waker find_in_process(const struct finder *finder, uint32_t slice, int64_t pid)
{
	const struct tracks *tracks = finder->tracks;
	int64_t time_ns = probe_of(tracks, slice);
	const struct entry *entry;
	uint32_t found = NO_TRACK, count = 0;
	int best = -1;
	FOR_EACH_ENTRY(entry, &finder->by_pid, pid, time_ns - tracks_slack_ns(tracks))
	{
		if (entry->track == slice_track(tracks, slice) ||
		    entry->start_ns > time_ns + tracks_slack_ns(tracks))
			continue;
		uint32_t own = track_slice_near(tracks, entry->track, time_ns);
		bool is_busy = own != NO_SLICE && !wait_may_be_idle(slice_facts(tracks, own)->kind);
		int score = 4 * finder->does_io[entry->track] + 2 * is_busy +
			    (tracks->list.items[entry->track].tid == pid);
		count++;
		found = score > best ? entry->track : found;
		best = MAX(best, score);
	}
	return (struct waker){ found, count > 1 };
}

/* The child whose end is nearest to that of the wait, if any is as near as `before_ns`. */
static const struct entry *find_ended_child(const struct finder *finder, uint32_t slice,
					    int64_t parent, int64_t before_ns)
{
	struct interval when = finder->tracks->slices[slice].when;
	const struct entry *entry, *nearest = NULL;
	FOR_EACH_ENTRY(entry, &finder->by_parent, parent,
		       MAX(when.start_ns, when.end_ns - before_ns))
	{
		if (entry->end_ns > when.end_ns + tracks_slack_ns(finder->tracks))
			break;
		if (!nearest ||
		    llabs(entry->end_ns - when.end_ns) < llabs(nearest->end_ns - when.end_ns))
			nearest = entry;
	}
	return nearest;
}

static bool is_cut_off(const struct tracks *tracks, int64_t end_ns)
{
	return end_ns + tracks_slack_ns(tracks) >= tracks->profile->timeline->whole.end_ns;
}

static struct waker find_child(const struct finder *finder, uint32_t slice, int64_t parent)
{
	const struct entry *ended = find_ended_child(finder, slice, parent, SLOWEST_EXIT_NS),
			   *entry;
	if (!ended)
		return nobody;
	/* With the recording's end, all that still live seem to end. */
	size_t survivors = 0;
	FOR_EACH_ENTRY(entry, &finder->by_parent, parent, ended->end_ns - 1)
	survivors++;
	return (struct waker){ ended->track,
			       survivors > 1 && is_cut_off(finder->tracks, ended->end_ns) };
}

static struct waker find_waker(const struct finder *finder, uint32_t slice, uint32_t named)
{
	const struct tracks *tracks = finder->tracks;
	const struct wait_facts *facts = slice_facts(tracks, slice);
	uint32_t waiter = slice_track(tracks, slice);
	int64_t pid = tracks->list.items[waiter].pid;
	if (named & WAKER_PROCESS)
		return find_in_process(finder, slice, named & ~WAKER_PROCESS);
	if (named)
		return find_thread(finder, waiter, named);
	if (facts->is_in_team)
		return find_in_team(finder, slice);
	if (facts->kind == WAIT_CHILD && pid)
		return find_child(finder, slice, pid);
	/* A child's end sends a signal, which is how make and the shells wait for several. */
	bool takes_signal = facts->kind == WAIT_SIGNAL || facts->kind == WAIT_EVENTS ||
			    facts->kind == WAIT_PIPE;
	const struct entry *child =
		takes_signal && !facts->is_for_work && pid
			? find_ended_child(finder, slice, pid, 2 * tracks_slack_ns(tracks))
			: NULL;
	return child ? (struct waker){ child->track, true } : nobody;
}

struct waker *wakers_find(const struct tracks *tracks)
{
	struct waker *wakers = xcalloc(tracks->slice_count, sizeof *wakers);
	if (!tracks->slice_count)
		return wakers;
	AUTO_FREE bool *flags = xcalloc(2 * tracks->list.count, sizeof *flags);
	struct finder finder = { tracks, .does_io = flags,
				 .is_in_team = flags + tracks->list.count };
	list_threads(&finder);
	list_children(&finder);
	/* A coarse slice stands for waits like the next one seen, whose waker may be known only
	 * later.
	 */
	AUTO_FREE uint32_t *next_named =
		xcalloc(tracks->profile->samples.count, sizeof *next_named);
	for (uint32_t slice = tracks->slice_count; slice-- > 0;) {
		const struct slice *own = &tracks->slices[slice];
		uint32_t *named = &next_named[own->sample];
		*named = own->waker ?: own->flags & SLICE_COARSE ? *named : 0;
		wakers[slice] = slice_facts(tracks, slice)->kind
					? find_waker(&finder, slice, *named)
					: nobody;
	}
	free(finder.by_tid.items);
	free(finder.by_pid.items);
	free(finder.by_parent.items);
	return wakers;
}
