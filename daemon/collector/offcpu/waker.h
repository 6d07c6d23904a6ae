/* daemon/collector/offcpu/waker.h: brings the kernel's tick back to threads that it keeps missing.
 *
 * CPU timers are checked only at a tick that finds their thread running. On a crowded CPU, turns
 * begin at ticks; a thread that enters the scheduler by itself, as by reading its CPU clock, ends
 * each turn before the next. Any wake-up on that CPU lets a turn begin between ticks. So a helper
 * wakes there at random moments, and does nothing else. The thread gets no signal, and its samples
 * no bias. */
#pragma once
#include "daemon/collector/target/thread.h"

/* Call it about ten times a second while the thread runs. True while it is being helped. */
bool waker_attend(struct thread *thread, const struct schedule *schedule);
void waker_tidy(int64_t now_ns); /* Ends the helper once it has been idle for a while. */
void waker_stop(void);
