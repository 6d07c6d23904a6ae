/* sampler/signal/action.h: the program's own handlers, and the way to them.
 *
 * signal_entry replaces the program's SIGPROF action, and two kinds of other handler:
 * those that want the alternate stack, which in truth is ours, and those whose mask would hold the
 * tick back. Safe in signal context. */
#pragma once
#include "sampler/sys/kernel.h"

/* As the kernel takes it. */
struct kernel_action {
	signal_handler *handler;
	unsigned long flags;
	void (*restorer)(void);
	signal_bits mask;
};

/* The only handler that the sampler installs. It calls route_signal(), then jumps to the handler
 * that this chose, so no frame of the sampler's lies under the program's. */
signal_handler signal_entry;
void route_signal(struct delivery *delivery);

/* Puts signal_entry on SIGPROF, and keeps what was there as the program's. */
bool action_take_over(void);
/* Before that. `install` is libc's sigaction, which knows the way back from a handler. */
void action_find_restorer(int (*install)(int, const struct sigaction *, struct sigaction *));

/* Call it with what the program asks for, before the kernel is given `*action`, which it may
 * change. */
void action_intercept(int signo, struct kernel_action *action);
/* The program's action, as far as it differs from the kernel's. */
struct kernel_action action_remembered(int signo);
/* Turns what the kernel reported into what the program expects. */
void action_disguise(int signo, struct kernel_action *reported,
		     const struct kernel_action *remembered);

bool action_handles_any(signal_bits signals); /* Whether the kernel has a handler for one. */

/* A child or a new image inherits an ignored SIGPROF only if it is really ignored. The first
 * returns whether the second is needed. */
bool action_ignore_for_real(void);
void action_restore(void);
