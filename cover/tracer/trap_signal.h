/* cover/tracer/trap_signal.h: keeps the breakpoints' signal as the program wants it. To deliver a
 * trap, the kernel unblocks its signal, and resets the action if it was blocked or ignored. */
#pragma once
#include "cover/tracer/tracee.h"

/* What an exec, or a clone that clears handlers, leaves of an action. */
struct kernel_action trap_action_without_handler(struct kernel_action action);

/* Undoes the kernel's changes, at the stop for one of our traps. That may start a pending call. */
void trap_signal_repair(struct tracee *tracee);
void trap_signal_continue_pending_call(struct tracee *tracee);

/* `regs` are those of a call of rt_sigaction that is about to be made. */
void trap_signal_note_action(struct tracee *tracee, thread_registers regs);
/* For a signal of the program's own. */
void trap_signal_note_delivery(struct tracee *tracee);

/* Whether the stopped thread has run into a trap that it has not yet reported. */
bool trap_signal_is_pending(const struct tracee *tracee);
