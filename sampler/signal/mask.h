/* sampler/signal/mask.h: the virtual mask, by which a thread has SIGPROF blocked for the program
 * while ticks still arrive.
 *
 * The kernel restores masks behind our back: at the end of a handler, in siglongjmp, in
 * setcontext. So the virtual mask is stored with the signals that were blocked along with it, and
 * lapses when they no longer are.
 *
 * If a SIGPROF of the program's own meets that virtual mask, the thread yields: its ticks stop, and
 * the signal is really blocked and pending until the program takes it. Safe in signal context. */
#pragma once
#include "sampler/sys/kernel.h"

#define TICK_BIT signal_bit(SIGPROF)

struct virtual_mask {
	bool blocked;
	signal_bits along_with;
};

extern _Thread_local struct virtual_mask virtual_mask;

/* `real` is the kernel's mask. */
static inline bool is_virtually_blocked(struct virtual_mask mask, signal_bits real)
{
	return mask.blocked && (real & mask.along_with) == mask.along_with;
}

/* Turns a real block into a virtual mask, and back. The second returns whether it blocked anything.
 */
void mask_make_virtual(void);
bool mask_make_real(void);

/* Names the thread that last showed that it takes the program's SIGPROF; 0 for none. One that was
 * sent to the whole process, and meets a virtual mask, goes on to that thread, and nobody has to
 * yield.
 */
void mask_set_taker(int tid);
/* The calling thread is that one no longer. */
void mask_resign_as_taker(void);
/* Call it on every SIGPROF: one that was passed on gets its own si_code back. */
void mask_unwrap(siginfo_t *info);

/* From the handler: passes the program's signal on, or else puts it back and blocks it from
 * the handler's return on. */
void mask_yield(const siginfo_t *info, ucontext_t *context);
bool mask_is_yielding(void);
void mask_stop_yielding(void); /* The caller sees to the real mask. */
/* Ends the yielding if the program's signal is no longer pending. */
void mask_apply(void);

/* Removes a tick that is pending, as one can be while SIGPROF is really blocked. */
void mask_discard_tick(void);
