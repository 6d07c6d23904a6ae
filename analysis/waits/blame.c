#include "analysis/waits/blame.h"

#include "analysis/waits/charges.h"
#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "formats/profile/labels.h"

/* Past this, a piece is longer than its cause's slice, and stands for its neighbours too. */
enum { MOST_PIECES = 300000 };
/* Shares of a thread's time. */
static const double PARKED = 0.9, PAUSING = 0.5;

struct habits {
	double wall_ns;
	bool serves;	/* It waits for clients somewhere, so elsewhere it has one in hand. */
	bool has_queue; /* It waits for something that may be work. */
	bool is_alone;	/* In its process. */
};

struct judge {
	const struct wait_graph *graph;
	const struct tracks *tracks;
	size_t wall_type;
	struct habits *habits;		/* By track. */
	double *sliced_ns, *longest_ns; /* By sample: all its slices, and its longest wait. */
	bool *is_needed; /* By stack: somebody waits for it, or it is part of a job. */
	bool *is_idle;	 /* By sample, where its cause is unknown. */
};

static double wall_of(const struct judge *judge, uint32_t sample)
{
	return (double)judge->tracks->profile->samples.items[sample].values[judge->wall_type];
}

static uint32_t sample_of(const struct tracks *tracks, uint32_t slice)
{
	return slice == NO_SLICE ? NO_SAMPLE : tracks->slices[slice].sample;
}

static void measure(struct judge *judge)
{
	const struct tracks *tracks = judge->tracks;
	for (uint32_t i = 0; i < tracks->slice_count; i++) {
		const struct slice *slice = &tracks->slices[i];
		double length = (double)interval_length(slice->when);
		judge->sliced_ns[slice->sample] += length;
		if (slice_is_long_wait(tracks, i))
			judge->longest_ns[slice->sample] =
				MAX(judge->longest_ns[slice->sample], length);
	}
	for (uint32_t i = 0; i < tracks->profile->samples.count; i++) {
		struct habits *habits = &judge->habits[tracks->track_of[i]];
		habits->wall_ns += wall_of(judge, i);
		habits->serves |= tracks->kinds.of[i].is_for_work;
		habits->has_queue |= wait_may_be_idle(tracks->kinds.of[i].kind) &&
				     tracks->kinds.of[i].kind != WAIT_JOIN;
	}
	AUTO(key_set_free) struct key_set crowded = { 0 };
	ARRAY_FOREACH(track, tracks->list)
		if (track->tid != track->pid)
			key_set_add(&crowded, &track->pid, sizeof track->pid);
	for (size_t i = 0; i < tracks->list.count; i++)
		judge->habits[i].is_alone = !key_set_find(&crowded, &tracks->list.items[i].pid,
							  sizeof(int64_t), &(uint32_t){ 0 });
}

static int64_t least_piece_ns(const struct judge *judge)
{
	double total_ns = 0;
	for (uint32_t i = 0; i < judge->tracks->slice_count; i++)
		if (judge->graph->wakers[i].track != NO_TRACK ||
		    wait_graph_is_lock(judge->graph, slice_facts(judge->tracks, i)))
			total_ns += (double)interval_length(judge->tracks->slices[i].when);
	return (int64_t)MIN(total_ns / MOST_PIECES, (double)(INT64_MAX / 4));
}

static void cut_wait(const struct judge *judge, struct blame *blame, uint32_t slice,
		     int64_t least_ns)
{
	const struct tracks *tracks = judge->tracks;
	uint32_t sample = sample_of(tracks, slice);
	struct interval whole = tracks->slices[slice].when;
	double scale = wall_of(judge, sample) / judge->sliced_ns[sample];
	for (int64_t from_ns = whole.start_ns, to_ns; from_ns < whole.end_ns; from_ns = to_ns) {
		struct cause cause = wait_graph_cause(
			judge->graph, slice, from_ns + MIN(least_ns, whole.end_ns - from_ns) / 2);
		to_ns = MIN(MAX(cause.valid.end_ns, from_ns + MAX(least_ns, 1)), whole.end_ns);
		ARRAY_PUSH(blame->pieces, (struct blamed){ sample,
							   sample_of(tracks, cause.direct),
							   sample_of(tracks, cause.last),
							   cause.is_inferred,
							   false,
							   scale * (double)(to_ns - from_ns),
							   { from_ns, to_ns } });
	}
}

/* A timer is the pause of a thread that only looks in now and then, unless anything speaks against
 * that. */
static bool is_idle_timer(const struct judge *judge, uint32_t sample)
{
	const struct habits *habits = &judge->habits[judge->tracks->track_of[sample]];
	return !judge->is_needed[judge->tracks->kinds.of[sample].stack] && !habits->is_alone &&
	       wall_of(judge, sample) >= PAUSING * habits->wall_ns;
}

static bool is_idle_by_itself(const struct judge *judge, uint32_t sample)
{
	const struct wait_facts *facts = &judge->tracks->kinds.of[sample];
	const struct habits *habits = &judge->habits[judge->tracks->track_of[sample]];
	bool is_parked = judge->longest_ns[sample] >= PARKED * habits->wall_ns &&
			 !judge->is_needed[facts->stack];
	if (facts->is_for_work || wait_graph_is_lock(judge->graph, facts))
		return facts->is_for_work;
	switch (facts->kind) {
	case WAIT_NONE:
	case WAIT_FILE:
		return false;
	case WAIT_TIMER:
		return is_idle_timer(judge, sample);
	case WAIT_BARRIER:
		return facts->is_in_team || is_parked;
	case WAIT_SOCKET:
	case WAIT_FUTURE:
	case WAIT_OTHER:
		return is_parked && !habits->is_alone;
	case WAIT_PIPE:
	case WAIT_CHILD:
	case WAIT_JOIN:
		return !habits->serves || is_parked;
	default:
		return true;
	}
}

/* A thread that serves nobody only hands its work on, and that is counted where it is done. */
static bool is_idle_piece(const struct judge *judge, const struct blamed *piece)
{
	if (piece->last == NO_SAMPLE)
		return judge->is_idle[piece->sample];
	const struct wait_facts *own = &judge->tracks->kinds.of[piece->sample],
				*cause = &judge->tracks->kinds.of[piece->last];
	bool is_held_up = wait_graph_is_lock(judge->graph, own) || own->kind == WAIT_BARRIER;
	if (own->is_for_work ||
	    !(is_held_up || judge->habits[judge->tracks->track_of[piece->sample]].serves))
		return true;
	/* To hold a lock while a client thinks does hold others up. */
	return judge->is_idle[piece->last] &&
	       !(cause->kind == WAIT_SOCKET && (is_held_up || own->kind == WAIT_SIGNAL));
}

static void judge_pieces(struct judge *judge, struct blame *blame)
{
	const struct tracks *tracks = judge->tracks;
	size_t count = tracks->profile->samples.count;
	ARRAY_FOREACH(piece, blame->pieces)
		if (piece->last != NO_SAMPLE)
			judge->is_needed[tracks->kinds.of[piece->last].stack] = true;
	for (uint32_t i = 0; i < count; i++)
		if (tracks->kinds.of[i].kind == WAIT_TIMER &&
		    judge->habits[tracks->track_of[i]].has_queue &&
		    judge->longest_ns[i] < PAUSING * judge->habits[tracks->track_of[i]].wall_ns)
			judge->is_needed[tracks->kinds.of[i].stack] = true;
	for (uint32_t i = 0; i < count; i++)
		judge->is_idle[i] = is_idle_by_itself(judge, i);
	ARRAY_FOREACH(piece, blame->pieces)
		piece->is_idle = is_idle_piece(judge, piece);
}

struct blame blame_create(const struct wait_graph *graph, size_t wall_type)
{
	const struct tracks *tracks = &graph->tracks;
	size_t count = tracks->profile->samples.count;
	AUTO_FREE struct habits *habits = xcalloc(tracks->list.count, sizeof *habits);
	AUTO_FREE double *times = xcalloc(2 * count, sizeof *times);
	AUTO_FREE bool *flags = xcalloc(tracks->kinds.stack_count + count, sizeof *flags);
	struct judge judge = { graph, tracks,	     wall_type, habits,
			       times, times + count, flags,	flags + tracks->kinds.stack_count };
	measure(&judge);
	struct blame blame = { .graph = graph };
	int64_t least_ns = least_piece_ns(&judge);
	for (uint32_t slice = 0; slice < tracks->slice_count; slice++)
		if (slice_facts(tracks, slice)->kind)
			cut_wait(&judge, &blame, slice, least_ns);
	for (uint32_t i = 0; i < count; i++)
		if (tracks->kinds.of[i].kind && judge.sliced_ns[i] == 0)
			ARRAY_PUSH(blame.pieces, (struct blamed){ i, NO_SAMPLE, NO_SAMPLE,
								  .time_ns = wall_of(&judge, i) });
	judge_pieces(&judge, &blame);
	return blame;
}

void blame_free(struct blame *blame)
{
	free(blame->pieces.items);
}

struct profile *blame_work(const struct blame *blame, const char *metric)
{
	const struct tracks *tracks = &blame->graph->tracks;
	struct charges charges;
	if (!charges_open(tracks->profile, &charges))
		return NULL;
	for (uint32_t i = 0; i < tracks->profile->samples.count; i++)
		if (!tracks->kinds.of[i].kind)
			charges_add(
				&charges, (struct charge){ .owner = i, .cause = i },
				(double)tracks->profile->samples.items[i].values[charges.wall_type],
				(struct interval){ 0 });
	for (uint32_t i = 0; i < tracks->slice_count; i++) {
		uint32_t sample = sample_of(tracks, i);
		if (!slice_facts(tracks, i)->kind)
			charges_add(&charges, (struct charge){ .owner = sample, .cause = sample },
				    0, tracks->slices[i].when);
	}
	ARRAY_FOREACH(piece, blame->pieces) {
		uint32_t cause = piece->last == NO_SAMPLE ? piece->sample : piece->last;
		if (!piece->is_idle)
			charges_add(&charges,
				    (struct charge){ .owner = piece->sample, .cause = cause },
				    piece->time_ns, piece->when);
	}
	return charges_close(&charges, metric);
}

/* One that only hands its work on is left out of the work too, but has been kept waiting. */
static bool waits_for_work(const struct tracks *tracks, const struct blamed *piece)
{
	return piece->is_idle && (tracks->kinds.of[piece->sample].is_for_work ||
				  tracks->kinds.of[piece->last].is_for_work);
}

struct profile *blame_waits(const struct blame *blame, const char *metric)
{
	const struct tracks *tracks = &blame->graph->tracks;
	struct charges charges;
	if (!charges_open(tracks->profile, &charges))
		return NULL;
	/* Where a stack's other waits have a cause, one that has none has only missed it. */
	AUTO_FREE bool *is_answered = xcalloc(tracks->kinds.stack_count, sizeof *is_answered);
	ARRAY_FOREACH(piece, blame->pieces)
		if (piece->direct != NO_SAMPLE && !waits_for_work(tracks, piece))
			is_answered[tracks->kinds.of[piece->sample].stack] = true;
	ARRAY_FOREACH(piece, blame->pieces) {
		enum wait_kind kind = tracks->kinds.of[piece->sample].kind;
		bool is_known = piece->direct != NO_SAMPLE;
		struct charge charge = {
			.owner = piece->sample,
			.cause = is_known ? piece->direct : piece->sample,
			.joint = !is_known	      ? NULL
				 : piece->is_inferred ? MARKER_INFERRED_WAITER
						      : MARKER_WAITER,
			.kind = kind == WAIT_OTHER
					? sample_label(
						  &tracks->profile->samples.items[piece->sample],
						  "state")
					: wait_kind_name(kind),
			.is_idle = is_known ? waits_for_work(tracks, piece)
					    : piece->is_idle &&
						      !is_answered[tracks->kinds.of[piece->sample]
									   .stack] &&
						      kind != WAIT_JOIN && kind != WAIT_CHILD,
		};
		charges_add(&charges, charge, piece->time_ns, piece->when);
	}
	return charges_close(&charges, metric);
}
