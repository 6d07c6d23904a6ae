/* sampler/instrument/call_track.h: each thread's own stack of calls, and its entry in the table.
 * Safe in signal context. */
#pragma once
#include "sampler/instrument/call_table.h"

extern _Thread_local struct track *current_track; /* NULL until the thread's first call. */

/* Gives the calling thread a track. One without `top` counts nothing. */
struct track *track_begin(void);
/* The thread counts nothing until `current_track` is given this result back. */
struct track *track_set_aside(void);
void track_after_fork(void);

/* Gives the time since the thread's last event, less `overhead`, to `path`. */
static inline void track_charge(struct track *track, uint32_t path, int64_t overhead)
{
	int64_t since, now;
	do {
		since = __atomic_load_n(&track->since, __ATOMIC_RELAXED);
		now = call_clock();
	} while (!swap_within_thread(&track->since, since, now));
	track->shared->since = now;
	since = since > counting.began ? since : counting.began;
	if (!counting.is_paused)
		add_within_thread(&counting.table->paths[path].ticks, now - since - overhead);
	else if (now > since)
		add_within_thread(&counting.table->paths[path].ticks, now - since);
}
