#include "analysis/waits/critical_path.h"

#include "analysis/select/frames.h"
#include "analysis/waits/charges.h"
#include "analysis/waits/congestion.h"
#include "common/cleanup.h"

#include <math.h>

#include <string.h>

enum { REMEMBERED_TRACKS = 32, MOST_SAVED_GRAINS = 16 };
/* Shares of the path. */
static const double MUCH_IDLING = 0.1, MUCH_UNKNOWN = 0.25, MOSTLY = 0.8;

struct walk {
	const struct wait_graph *graph;
	const struct tracks *tracks;
	const struct congestion *congestion;
	struct charges *out;
	uint32_t root, track;
	int64_t time_ns, start_ns; /* It has been done from the first on, and ends at the second. */
	uint32_t queue;		   /* The wait for a lock that it is in; or NO_SLICE. */
	bool has_just_forked;
	double unheld_ns; /* For how long of late its congested lock was free, less what that has
			     bought. */
	uint32_t earlier[REMEMBERED_TRACKS]; /* Where it has been, the latest first. */
	size_t earlier_count;

	/* Of all walks. */
	double total_ns, idle_ns, unknown_ns;
	int64_t longest_timer_ns;
};

static const struct track *track_at(const struct walk *walk, uint32_t track)
{
	return &walk->tracks->list.items[track];
}

static void move_to(struct walk *walk, uint32_t track)
{
	if (track == walk->track)
		return;
	size_t at = 0;
	while (at < walk->earlier_count && walk->earlier[at] != walk->track)
		at++;
	walk->earlier_count = MIN(MAX(walk->earlier_count, at + 1), REMEMBERED_TRACKS);
	for (at = MIN(at, REMEMBERED_TRACKS - 1); at > 0; at--)
		walk->earlier[at] = walk->earlier[at - 1];
	walk->earlier[0] = walk->track;
	walk->track = track;
	walk->queue = NO_SLICE;
}

static void note_pace(struct walk *walk, uint32_t slice, int64_t length_ns)
{
	const struct wait_facts *facts = slice_facts(walk->tracks, slice);
	if (facts->is_for_work || facts->kind == WAIT_SIGNAL || facts->kind == WAIT_TERMINAL)
		walk->idle_ns += (double)length_ns;
	if (facts->kind == WAIT_FUTEX || facts->kind == WAIT_BARRIER)
		walk->unknown_ns += (double)length_ns;
	if (facts->kind == WAIT_TIMER && slice_track(walk->tracks, slice) == walk->root &&
	    slice_is_long_wait(walk->tracks, slice))
		walk->longest_timer_ns = MAX(walk->longest_timer_ns, length_ns);
}

/* Gives the time back to `from_ns` to the slice's sample, or with NO_SLICE to none. */
static void give(struct walk *walk, uint32_t slice, int64_t from_ns)
{
	struct interval when = { MAX(MIN(from_ns, walk->time_ns - 1), walk->start_ns),
				 walk->time_ns };
	uint32_t sample = slice == NO_SLICE ? NO_SAMPLE : walk->tracks->slices[slice].sample;
	struct charge charge = { .owner = slice == NO_SLICE ? track_at(walk, walk->track)->sample
							    : sample,
				 .cause = sample };
	charges_add(walk->out, charge, (double)interval_length(when), when);
	if (slice != NO_SLICE)
		note_pace(walk, slice, interval_length(when));
	double held = congestion_at(walk->congestion, walk->track, when.start_ns),
	       most_ns = (double)(MOST_SAVED_GRAINS * walk->tracks->grain_ns);
	walk->unheld_ns += (1 - held) * (double)interval_length(when);
	walk->unheld_ns = fmax(fmin(walk->unheld_ns, most_ns), -most_ns);
	walk->total_ns += (double)interval_length(when);
	walk->time_ns = when.start_ns;
}

static bool is_alive(const struct walk *walk, uint32_t track)
{
	return !interval_distance(track_at(walk, track)->life, walk->time_ns - 1);
}

/* Nothing says who made a thread, but the walk has mostly come from there. */
static uint32_t creator_of(const struct walk *walk)
{
	const struct track *own = track_at(walk, walk->track);
	int64_t pid = own->pid == own->tid ? own->parent : own->pid;
	for (size_t i = 0; i < walk->earlier_count; i++)
		if ((!pid || track_at(walk, walk->earlier[i])->pid == pid) &&
		    is_alive(walk, walk->earlier[i]))
			return walk->earlier[i];
	for (uint32_t track = 0; pid && track < walk->tracks->list.count; track++)
		if (track_at(walk, track)->pid == pid && track_at(walk, track)->tid == pid &&
		    is_alive(walk, track))
			return track;
	return walk->root;
}

/* A thread that sits idle, woken by nobody known, is on the path only while it is waited for. */
static bool leave_idle_thread(struct walk *walk, uint32_t wait)
{
	int64_t time_ns = walk->time_ns - 1;
	if (walk->track == walk->root || !wait_may_be_idle(slice_facts(walk->tracks, wait)->kind))
		return false;
	uint32_t slice = track_slice_near(walk->tracks, walk->root, time_ns);
	if (slice == NO_SLICE)
		return false;
	struct cause cause = wait_graph_cause(walk->graph, slice, time_ns);
	bool is_busy = !slice_facts(walk->tracks, slice)->kind;
	if (!is_busy && (cause.last == NO_SLICE || cause.track == walk->track)) {
		give(walk, wait,
		     MAX(cause.valid.start_ns, walk->tracks->slices[wait].when.start_ns));
		return true;
	}
	move_to(walk, cause.track);
	give(walk, is_busy ? slice : cause.last, cause.valid.start_ns);
	return true;
}

static void pass_wait(struct walk *walk, uint32_t wait)
{
	struct cause cause = wait_graph_cause(walk->graph, wait, walk->time_ns - 1);
	if (cause.last == NO_SLICE) {
		if (!leave_idle_thread(walk, wait))
			give(walk, wait, cause.valid.start_ns);
		return;
	}
	move_to(walk, cause.track);
	if (wait_graph_is_lock(walk->graph, slice_facts(walk->tracks, wait)))
		walk->queue = wait;
	give(walk, cause.last, cause.valid.start_ns);
}

/* While threads queue for a lock at the same line, whatever this one does between its turns costs
 * the run nothing. */
static bool stay_in_queue(struct walk *walk)
{
	int64_t time_ns = walk->time_ns - 1;
	uint32_t fellow = walk->queue == NO_SLICE
				  ? NO_SLICE
				  : wait_graph_fellow_waiter(walk->graph, walk->queue, time_ns);
	struct cause cause = { .last = NO_SLICE };
	if (fellow != NO_SLICE)
		cause = wait_graph_cause(walk->graph, fellow, time_ns);
	if (cause.last == NO_SLICE) {
		walk->queue = NO_SLICE;
		return false;
	}
	give(walk, cause.last, cause.valid.start_ns);
	return true;
}

/* Work outside a congested lock gets only as much of the path as the lock is free. */
static bool yield_to_lock(struct walk *walk, uint32_t slice)
{
	const struct tracks *tracks = walk->tracks;
	int64_t time_ns = walk->time_ns - 1;
	uint32_t lock = walk->congestion->lock_of[walk->track];
	const struct wait_facts *facts = slice_facts(tracks, slice);
	if (congestion_at(walk->congestion, walk->track, time_ns) == 0 || facts_hold(facts, lock) ||
	    (facts->kind &&
	     (facts->object == lock || walk->graph->wakers[slice].track != NO_TRACK)))
		return false;
	int64_t from_ns =
		MAX(tracks->slices[slice].when.start_ns, walk->time_ns - tracks->grain_ns);
	uint32_t hold =
		walk->unheld_ns < 0 ? wait_graph_holder(walk->graph, lock, time_ns) : NO_SLICE;
	if (hold == NO_SLICE) {
		walk->unheld_ns -= (double)(walk->time_ns - from_ns);
		give(walk, slice, from_ns);
		return true;
	}
	uint32_t beyond = wait_graph_cause(walk->graph, hold, time_ns).last;
	give(walk, beyond == NO_SLICE ? hold : beyond, from_ns);
	return true;
}

static void pass_gap(struct walk *walk, uint32_t next)
{
	const struct track *own = track_at(walk, walk->track);
	int64_t from_ns =
		next > own->first ? walk->tracks->slices[next - 1].when.end_ns : own->life.start_ns;
	uint32_t beside = next > own->first ? next - 1 : next < own->end ? next : NO_SLICE;
	if (beside == NO_SLICE || walk->time_ns - from_ns > tracks_slack_ns(walk->tracks)) {
		give(walk, NO_SLICE, from_ns);
	} else if (slice_facts(walk->tracks, beside)->kind) {
		pass_wait(walk, beside);
	} else {
		give(walk, beside, from_ns);
	}
}

static void step(struct walk *walk)
{
	const struct tracks *tracks = walk->tracks;
	if (walk->track != walk->root &&
	    walk->time_ns <= track_at(walk, walk->track)->life.start_ns) {
		move_to(walk, creator_of(walk));
		walk->has_just_forked = true;
	}
	bool has_just_forked = walk->has_just_forked;
	walk->has_just_forked = false;
	if (stay_in_queue(walk))
		return;
	const struct track *own = track_at(walk, walk->track);
	uint32_t slice = track_slice_from(tracks, walk->track, walk->time_ns - 1);
	if (slice == own->end || tracks->slices[slice].when.start_ns >= walk->time_ns) {
		pass_gap(walk, slice);
		return;
	}
	if (yield_to_lock(walk, slice))
		return;
	int64_t start_ns = tracks->slices[slice].when.start_ns;
	if (!slice_facts(tracks, slice)->kind)
		give(walk, slice, start_ns);
	else if (has_just_forked && slice > own->first && slice_is_long_wait(tracks, slice) &&
		 walk->time_ns - start_ns < tracks_slack_ns(tracks) / 2)
		pass_wait(walk, slice - 1); /* This wait only seems to have begun already. */
	else
		pass_wait(walk, slice);
}

static int earlier_first(const void *left, const void *right, void *context)
{
	const struct track *list = context, *a = &list[*(const uint32_t *)left],
			   *b = &list[*(const uint32_t *)right];
	return (a->life.start_ns > b->life.start_ns) - (a->life.start_ns < b->life.start_ns)
		       ?: (a->tid > b->tid) - (a->tid < b->tid);
}

/* Processes that were found together seem to start in any order. */
static uint32_t eldest_of(const struct tracks *tracks, const uint32_t *order, size_t count)
{
	const struct track *list = tracks->list.items;
	uint32_t eldest = order[0];
	for (size_t i = 1, climbs = 0; i < count && climbs < count; i++) {
		const struct track *own = &list[eldest], *other = &list[order[i]];
		if (other->life.start_ns >= own->life.end_ns)
			break;
		if (other->pid == other->tid &&
		    other->pid == (own->pid == own->tid ? own->parent : own->pid)) {
			eldest = order[i];
			climbs++;
			i = 0;
		}
	}
	return eldest;
}

/* A file may hold several runs, one after the other. */
static void walk_runs(struct walk *walk)
{
	const struct tracks *tracks = walk->tracks;
	AUTO_FREE uint32_t *order = xcalloc(tracks->list.count, sizeof *order);
	size_t count = 0;
	for (uint32_t track = 0; track < tracks->list.count; track++)
		if (interval_length(track_at(walk, track)->life) > 0)
			order[count++] = track;
	qsort_r(order, count, sizeof *order, earlier_first, tracks->list.items);
	int64_t last_end_ns = INT64_MIN;
	for (size_t i = 0; i < count; i++) {
		if (track_at(walk, order[i])->life.start_ns >= last_end_ns) {
			walk->root = walk->track = eldest_of(tracks, order + i, count - i);
			walk->time_ns = track_at(walk, walk->root)->life.end_ns;
			walk->start_ns = track_at(walk, walk->root)->life.start_ns;
			walk->queue = NO_SLICE;
			walk->earlier_count = 0;
			while (walk->time_ns > walk->start_ns)
				step(walk);
		}
		last_end_ns = MAX(last_end_ns, track_at(walk, order[i])->life.end_ns);
	}
}

/* A benchmark's first thread sleeps for as long as the others are to run. */
static bool is_timed(const struct walk *walk)
{
	const struct tracks *tracks = walk->tracks;
	if ((double)walk->longest_timer_ns < MOSTLY * walk->total_ns)
		return false;
	size_t restless = 0;
	for (uint32_t track = 0; track < tracks->list.count; track++) {
		double busy_ns = 0;
		for (uint32_t slice = track_at(walk, track)->first;
		     slice < track_at(walk, track)->end; slice++)
			if (!slice_is_long_wait(tracks, slice) ||
			    wait_kind_is_lock(slice_facts(tracks, slice)->kind))
				busy_ns += (double)interval_length(tracks->slices[slice].when);
		restless += busy_ns > MUCH_IDLING * walk->total_ns;
	}
	return restless > 1;
}

static const char *doubt_of(const struct walk *walk)
{
	if (walk->idle_ns > MUCH_IDLING * walk->total_ns)
		return "the run went on waiting for work";
	if (walk->unknown_ns > MUCH_UNKNOWN * walk->total_ns)
		return "it is unknown whom the first thread waited for";
	if (2 * walk->total_ns < (double)interval_length(walk->tracks->profile->timeline->whole))
		return "the first thread ended early";
	return is_timed(walk) ? "a timer set the run's length" : NULL;
}

/* The first mapping is the program's. */
static bool is_go_program(const struct profile *profile)
{
	for (size_t i = 0; i < profile->locations.count; i++)
		if (profile->locations.items[i].mapping == 0 &&
		    strcmp(frame_function(profile, i)->name, "runtime.goexit") == 0)
			return true;
	return false;
}

struct profile *critical_path(const struct wait_graph *graph, const char *metric)
{
	struct charges charges;
	if (!charges_open(graph->tracks.profile, &charges))
		return NULL;
	AUTO(congestion_free) struct congestion congestion = congestion_find(graph);
	struct walk walk = {
		.graph = graph, .congestion = &congestion, .tracks = &graph->tracks, .out = &charges
	};
	walk_runs(&walk);
	struct profile *path = charges_close(&charges, metric);
	const char *doubt = is_go_program(graph->tracks.profile) ? "goroutines move between threads"
								 : doubt_of(&walk);
	if (doubt)
		profile_add_comment(path, COMMENT_NO_PACE "=%s", doubt);
	return path;
}
