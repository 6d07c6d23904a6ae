/* sampler/instrument/calls.h: the exact modes, as the rest of the sampler sees them.
 * docs/reference/exact.md says how they work. All but the first do nothing unless such a mode is
 * on. */
#pragma once
#include "common/error.h"

/* Before the first connection, in a process that has one thread. */
MUST_CHECK bool calls_start(struct error *err);
void calls_begin(void); /* Once the sampler has started. */
void calls_after_fork(void);
/* Call it when libraries have been loaded and relocated, with the loader's lock held. */
void calls_notice_libraries(void);

/* Safe in signal context. */

/* Counts in a new file from now on, and sends that ahead of the hello. */
void calls_share(int socket);
void calls_note_thread_name(void);
void calls_end_thread(void);
void calls_pause(bool paused);
void calls_lose_clock(void); /* Reading the CPU's counter is about to become fatal. */
