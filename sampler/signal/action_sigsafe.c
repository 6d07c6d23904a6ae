#include "sampler/signal/action.h"

#include "common/tick_path.h"
#include "sampler/engine/engine.h"
#include "sampler/engine/itimer.h"
#include "sampler/modules/modules.h"
#include "sampler/signal/mask.h"
#include "sampler/tick/capture.h"

#include "unwind/registers.h"

#define AS_HANDLER(disposition) ((signal_handler *)(void (*)(void))(disposition))

enum { HAS_RESTORER = 0x04000000 };

static struct kernel_action programs[NSIG];
static void (*restorer)(void); /* libc's, which debuggers and unwinders know. */

static bool is_function(signal_handler *handler)
{
	return handler != AS_HANDLER(SIG_DFL) && handler != AS_HANDLER(SIG_IGN);
}

static struct kernel_action tick_action(void)
{
	const struct kernel_action *program = &programs[SIGPROF];
	unsigned long restart =
		is_function(program->handler) ? program->flags & SA_RESTART : SA_RESTART;
	/* With every signal blocked, nothing can jump out of a half-written sample. */
	return (struct kernel_action){ signal_entry,
				       SA_SIGINFO | SA_ONSTACK | HAS_RESTORER | restart, restorer,
				       ~UINT64_C(0) };
}

static long swap_tick_action(const struct kernel_action *action, struct kernel_action *before)
{
	return kernel_call(rt_sigaction, SIGPROF, action, before, sizeof(signal_bits));
}

void action_find_restorer(int (*install)(int, const struct sigaction *, struct sigaction *))
{
	struct kernel_action found = { 0 }, through_libc = { 0 };
	if (swap_tick_action(NULL, &found) == 0 &&
	    install(SIGPROF, &(struct sigaction){ .sa_sigaction = signal_entry }, NULL) == 0)
		swap_tick_action(&found, &through_libc);
	restorer = through_libc.restorer;
}

bool action_take_over(void)
{
	struct kernel_action found = { 0 };
	if (!restorer || swap_tick_action(NULL, &found) != 0)
		return false;
	action_intercept(SIGPROF, &found);
	return swap_tick_action(&found, NULL) == 0;
}

static signal_bits blocked_in_handler(int signo, const struct kernel_action *action)
{
	signal_bits mask = action->mask | (action->flags & SA_NODEFER ? 0 : signal_bit(signo));
	return mask & ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
}

/* A virtual mask can only lapse at the handler's end if some other signal is blocked with it. */
static bool blocks_only_virtually(int signo, const struct kernel_action *action)
{
	return action->mask & TICK_BIT && blocked_in_handler(signo, action) & ~TICK_BIT;
}

void action_intercept(int signo, struct kernel_action *action)
{
	if (signo == SIGPROF) {
		if (action->handler != signal_entry)
			programs[SIGPROF] = *action;
		*action = tick_action();
	} else if (is_function(action->handler) && action->handler != signal_entry &&
		   (action->flags & SA_ONSTACK || blocks_only_virtually(signo, action))) {
		programs[signo] = *action;
		if (blocks_only_virtually(signo, action))
			action->mask &= ~TICK_BIT;
		action->handler = signal_entry;
	}
}

struct kernel_action action_remembered(int signo)
{
	return programs[signo];
}

void action_disguise(int signo, struct kernel_action *reported,
		     const struct kernel_action *remembered)
{
	if (reported->handler != signal_entry)
		return;
	reported->handler = remembered->handler;
	reported->mask |= remembered->mask & TICK_BIT;
	if (signo == SIGPROF) {
		*reported = *remembered;
		reported->mask &= ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
	}
}

bool action_handles_any(signal_bits signals)
{
	for (int signo = 1; signo < NSIG; signo++) {
		struct kernel_action action = { 0 };
		if (signals & signal_bit(signo) &&
		    kernel_call(rt_sigaction, signo, NULL, &action, sizeof signals) == 0 &&
		    is_function(action.handler))
			return true;
	}
	return false;
}

bool action_ignore_for_real(void)
{
	struct kernel_action real = { 0 };
	return programs[SIGPROF].handler == AS_HANDLER(SIG_IGN) &&
	       swap_tick_action(NULL, &real) == 0 && real.handler == signal_entry &&
	       swap_tick_action(&programs[SIGPROF], NULL) == 0;
}

void action_restore(void)
{
	struct kernel_action ours = tick_action();
	swap_tick_action(&ours, NULL);
}

/* Go asks the kernel directly, and takes our alternate stack for its own. Its handlers must stay
 * there: a goroutine's stack has no room. Its note may have been left out, but it always sets
 * these. */
static bool is_gos(const struct kernel_action *action, const struct thread *thread, uintptr_t sp)
{
	enum { FLAGS = SA_SIGINFO | SA_RESTART };
	return (action->flags & FLAGS) == FLAGS && (action->mask | NEVER_BLOCKED) == ~UINT64_C(0) &&
	       (sp < thread->stack_low || sp >= thread->stack_top ||
		modules_have_note((uintptr_t)action->handler, "Go"));
}

/* The kernel has built the frame on our alternate stack. Moves it to where it would have been. */
static void move_to_programs_stack(struct delivery *delivery, const struct kernel_action *action)
{
	struct thread *thread = current_thread;
	uintptr_t sp = interrupted_sp(delivery->context);
	/* While an outer frame is on our stack, leaving it would let a tick overwrite that one. */
	if (!thread || !stack_holds(own_stack(thread), (uintptr_t)delivery->sp) ||
	    stack_holds(own_stack(thread), sp))
		return;
	stack_t alternate = thread->program_stack;
	if (!stack_holds(alternate, sp))
		thread->interrupted_sp = sp;
	bool wants_alternate = action->flags & SA_ONSTACK && !stack_holds(alternate, sp);
	if (wants_alternate && alternate.ss_size)
		move_signal_frame(delivery, (uintptr_t)alternate.ss_sp + alternate.ss_size);
	else if (!wants_alternate || !is_gos(action, thread, sp))
		move_signal_frame(delivery, sp - RED_ZONE);
}

static void block_virtually_in_handler(const struct delivery *delivery,
				       const struct kernel_action *action)
{
	if (!is_virtually_blocked(virtual_mask, delivery->context->uc_sigmask.__val[0]))
		virtual_mask = (struct virtual_mask){
			true, blocked_in_handler((int)delivery->signo, action) & ~TICK_BIT
		};
}

static void deliver_programs_sigprof(struct delivery *delivery)
{
	signal_bits mask = delivery->context->uc_sigmask.__val[0];
	struct kernel_action action = programs[SIGPROF];
	if (!(mask & TICK_BIT))
		mask_stop_yielding();
	if (action.handler == AS_HANDLER(SIG_DFL)) {
		swap_tick_action(&action, NULL);
		kernel_call(tgkill, kernel_pid(), kernel_tid(), SIGPROF);
		delivery->context->uc_sigmask.__val[0] &= ~TICK_BIT;
	} else if (is_function(action.handler)) {
		mask_set_taker(current_thread ? (int)current_thread->tid : 0);
		if (action.flags & SA_RESETHAND)
			programs[SIGPROF].handler = AS_HANDLER(SIG_DFL);
		move_to_programs_stack(delivery, &action);
		kernel_mask(SIG_SETMASK, mask | blocked_in_handler(SIGPROF, &action));
		delivery->handler = action.handler;
	}
}

/* The kernel's frame is elsewhere only if the program has gone around libc to change stacks. */
ON_TICK_PATH static void capture_on_own_stack(const struct delivery *delivery)
{
	struct thread *thread = current_thread;
	if (thread && stack_holds(own_stack(thread), (uintptr_t)delivery->sp))
		capture_tick(delivery);
	else if (thread)
		call_on_stack(capture_tick, delivery, thread);
}

ON_TICK_PATH void route_signal(struct delivery *delivery)
{
	int signo = (int)delivery->signo;
	if (signo != SIGPROF) {
		const struct kernel_action *action = &programs[signo];
		delivery->handler = action->handler;
		if (!delivery->context) /* Not the kernel, but a handler that chains to us. */
			return;
		if (blocks_only_virtually(signo, action))
			block_virtually_in_handler(delivery, action);
		if (action->flags & SA_ONSTACK)
			move_to_programs_stack(delivery, action);
		return;
	}

	bool blocked = is_virtually_blocked(virtual_mask, delivery->context->uc_sigmask.__val[0]);
	if (engine_sent(delivery->info)) {
		capture_on_own_stack(delivery);
		bool is_due = itimer_of_program_expires();
		if (is_due && blocked)
			kernel_call(kill, kernel_pid(), SIGPROF);
		else if (is_due)
			deliver_programs_sigprof(delivery);
		return;
	}
	mask_unwrap(delivery->info);
	if (blocked)
		mask_yield(delivery->info, delivery->context);
	else
		deliver_programs_sigprof(delivery);
}
