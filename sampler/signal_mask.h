/* sampler/signal_mask.h: lets a thread believe that it has blocked SIGPROF while ticks still
 * arrive.
 *
 * The kernel restores masks behind our back: at the end of a handler, in siglongjmp, in
 * setcontext. So the belief is stored with the signals that were blocked along with it, and lapses
 * when they no longer are.
 *
 * If a SIGPROF of the program's own meets that belief, the thread yields: its ticks stop, and the
 * signal is really blocked and pending until the program takes it. Safe in signal context. */
#pragma once
#include "sampler/kernel.h"

#define TICK_BIT signal_bit(SIGPROF)

struct belief {
	bool blocked;
	signal_bits along_with;
};

extern _Thread_local struct belief mask_belief;

/* `real` is the kernel's mask. */
static inline bool believes_blocked(struct belief belief, signal_bits real)
{
	return belief.blocked && (real & belief.along_with) == belief.along_with;
}

/* Turns a real block into a belief, and back. The second returns whether it blocked anything. */
void mask_make_virtual(void);
bool mask_make_real(void);

/* From the handler: puts the program's signal back, and blocks it from the handler's return on. */
void mask_yield(const siginfo_t *info, ucontext_t *context);
bool mask_is_yielding(void);
void mask_stop_yielding(void); /* The caller sees to the real mask. */
/* Ends the yielding if the program's signal is no longer pending. */
void mask_settle(void);

/* Removes a tick that is pending, as one can be while SIGPROF is really blocked. */
void mask_discard_tick(void);
