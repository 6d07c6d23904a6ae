#include "analysis/waits/congestion.h"

#include "common/cleanup.h"

enum { PERIODS_IN_BIN = 64, MOST_BINS = 1024, FEW_PERIODS = 20 };
/* Of its life, what a contender waits; of the usual, what it holds. */
static const double LEAST_WAITING = 0.05, LEAST_HOLDING = 0.25;
/* The mean length of the queue from which a shorter hold saves more than less work outside. */
static const double LONG_QUEUE = 0.35;

static double length_of(const struct tracks *tracks, uint32_t slice)
{
	return (double)interval_length(tracks->slices[slice].when);
}

/* `waited_ns` is by object, and all zeros before and after. */
static uint32_t find_lock(const struct wait_graph *graph, const struct track *track,
			  double *waited_ns)
{
	const struct tracks *tracks = &graph->tracks;
	uint32_t most = NO_OBJECT;
	double most_ns = LEAST_WAITING * (double)interval_length(track->life);
	for (uint32_t slice = track->first; slice < track->end; slice++) {
		const struct wait_facts *facts = slice_facts(tracks, slice);
		if (facts->object == NO_OBJECT || !wait_graph_is_lock(graph, facts))
			continue;
		waited_ns[facts->object] += length_of(tracks, slice);
		most = waited_ns[facts->object] > most_ns ? facts->object : most;
		most_ns = MAX(most_ns, waited_ns[facts->object]);
	}
	for (uint32_t slice = track->first; slice < track->end; slice++)
		if (slice_facts(tracks, slice)->object != NO_OBJECT)
			waited_ns[slice_facts(tracks, slice)->object] = 0;
	return most;
}

static void add_load(struct congestion *congestion, uint32_t object, struct interval when,
		     bool is_held)
{
	for (int64_t bin = when.start_ns / congestion->bin_ns;
	     bin * congestion->bin_ns < when.end_ns; bin++) {
		int64_t key[] = { object, bin };
		uint32_t number = key_set_add(&congestion->bins, key, sizeof key).number;
		if (number >= congestion->loads.count)
			ARRAY_PUSH(congestion->loads, (struct lock_load){ 0 });
		struct lock_load *load = &congestion->loads.items[number];
		*(is_held ? &load->held_ns : &load->waited_ns) +=
			(double)interval_length(interval_overlap(
				when, (struct interval){ bin * congestion->bin_ns,
							 (bin + 1) * congestion->bin_ns }));
	}
}

/* Returns how long it held its lock. */
static double add_contender(struct congestion *congestion, uint32_t track)
{
	const struct tracks *tracks = congestion->tracks;
	uint32_t object = congestion->lock_of[track];
	double held_ns = 0;
	for (uint32_t slice = tracks->list.items[track].first;
	     slice < tracks->list.items[track].end; slice++) {
		const struct wait_facts *facts = slice_facts(tracks, slice);
		bool is_held = facts_hold(facts, object);
		if (is_held || (facts->kind && facts->object == object))
			add_load(congestion, object, tracks->slices[slice].when, is_held);
		held_ns += is_held ? length_of(tracks, slice) : 0;
	}
	return held_ns;
}

struct congestion congestion_find(const struct wait_graph *graph)
{
	const struct tracks *tracks = &graph->tracks;
	size_t count = tracks->list.count, objects = tracks->kinds.object_count;
	struct congestion congestion = {
		.tracks = tracks,
		.lock_of = xcalloc(count, sizeof(uint32_t)),
		.bin_ns = MAX(PERIODS_IN_BIN * tracks->period_ns,
			      interval_length(tracks->profile->timeline->whole) / MOST_BINS),
	};
	AUTO_FREE double *of_object = xcalloc(objects, sizeof *of_object),
			 *contenders = xcalloc(objects, sizeof *contenders),
			 *held_ns = xcalloc(count, sizeof *held_ns);
	for (uint32_t track = 0; track < count; track++)
		congestion.lock_of[track] = find_lock(graph, &tracks->list.items[track], of_object);
	for (uint32_t track = 0; track < count; track++) {
		if (congestion.lock_of[track] == NO_OBJECT)
			continue;
		held_ns[track] = add_contender(&congestion, track);
		of_object[congestion.lock_of[track]] += held_ns[track];
		contenders[congestion.lock_of[track]]++;
	}
	/* One that only waits for the others would still gain by less work of its own. */
	for (uint32_t track = 0; track < count; track++) {
		uint32_t object = congestion.lock_of[track];
		double usual_ns = object == NO_OBJECT ? 0 : of_object[object] / contenders[object];
		if (usual_ns > (double)(FEW_PERIODS * tracks->period_ns) &&
		    held_ns[track] < LEAST_HOLDING * usual_ns)
			congestion.lock_of[track] = NO_OBJECT;
	}
	return congestion;
}

void congestion_free(struct congestion *congestion)
{
	free(congestion->lock_of);
	free(congestion->loads.items);
	key_set_free(&congestion->bins);
}

double congestion_at(const struct congestion *congestion, uint32_t track, int64_t time_ns)
{
	int64_t key[] = { congestion->lock_of[track], time_ns / congestion->bin_ns };
	uint32_t number;
	if (congestion->lock_of[track] == NO_OBJECT ||
	    !key_set_find(&congestion->bins, key, sizeof key, &number))
		return 0;
	struct interval bin = { key[1] * congestion->bin_ns, (key[1] + 1) * congestion->bin_ns };
	double length = (double)MAX(1, interval_length(interval_overlap(
					       bin, congestion->tracks->profile->timeline->whole)));
	const struct lock_load *load = &congestion->loads.items[number];
	return load->waited_ns >= LONG_QUEUE * length ? load->held_ns / length : 0;
}
