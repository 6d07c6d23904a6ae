/* sampler/tick/labels_and_pause.h: what the program asks for through include/sleepy.h: pauses, and
 * labels.
 *
 * Either may change millions of times a second, so a change only writes to memory. Ticks tell the
 * collector what they find there, and it reads that memory itself for blocked threads.
 * Safe in signal context. */
#pragma once
#include "sampler/thread/thread.h"

void sampling_pause(bool paused);
bool sampling_is_paused(void);
/* `key` is NULL to remove all. The result is that of sleepy_set_label(). */
bool labels_set(const char *key, const char *value);
void labels_after_fork(void);

/* Ticks for which `keeps` returns 0 count as paused. NULL keeps all. */
void thread_filter_set(int (*keeps)(void *), void *argument);
bool thread_filter_lingers(void); /* Whether a tick is still inside one that was removed. */
uint32_t ticks_kept(void);

/* Call it at each tick. False if it has seen to the tick, so that no sample is to be taken. */
bool sample_is_admitted(struct thread *thread, struct connection *connection, int64_t weight_ns);
