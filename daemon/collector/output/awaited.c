#include "daemon/collector/output/awaited.h"

#include <stdlib.h>

enum { NOTABLE_PART = 10 }; /* Of the thread's own time. */

struct tally {
	uint32_t tid;
	double own_ns, waited_ns;
};

struct tallies {
	struct key_set tids;
	ARRAY(struct tally) list;
};

static struct tally *tally_of(struct tallies *tallies, uint32_t tid)
{
	uint32_t number = key_set_add(&tallies->tids, &tid, sizeof tid).number;
	if (number >= tallies->list.count)
		ARRAY_PUSH(tallies->list, (struct tally){ .tid = tid });
	return &tallies->list.items[number];
}

struct key_set awaited_threads(const struct recording *recording)
{
	struct tallies tallies = { 0 };
	ARRAY_FOREACH(slice, recording->timeline.slices) {
		const struct row *row = recording->timeline.rows.items[slice->sample];
		if (!row)
			continue;
		tally_of(&tallies, row->key.tid)->own_ns += (double)interval_length(slice->when);
		if (slice->waker)
			tally_of(&tallies, slice->waker & ~WAKER_PROCESS)->waited_ns +=
				(double)interval_length(slice->when);
	}
	struct key_set awaited = { 0 };
	ARRAY_FOREACH(tally, tallies.list)
		if (tally->waited_ns > tally->own_ns / NOTABLE_PART)
			key_set_add(&awaited, &tally->tid, sizeof tally->tid);
	key_set_free(&tallies.tids);
	free(tallies.list.items);
	return awaited;
}
