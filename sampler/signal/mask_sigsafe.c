#include "sampler/signal/mask.h"

#include "common/numbers.h"
#include "sampler/engine/engine.h"
#include "sampler/sys/process_state.h"

_Thread_local struct virtual_mask virtual_mask;
static _Thread_local bool yielding;
static _Atomic int taker;

void mask_make_virtual(void)
{
	signal_bits real = kernel_mask(SIG_BLOCK, 0);
	if (!(real & TICK_BIT))
		return;
	virtual_mask = (struct virtual_mask){ true, real & ~TICK_BIT };
	kernel_mask(SIG_UNBLOCK, TICK_BIT);
}

bool mask_make_real(void)
{
	if (!virtual_mask.blocked || !is_virtually_blocked(virtual_mask, kernel_mask(SIG_BLOCK, 0)))
		return false;
	return !(kernel_mask(SIG_BLOCK, TICK_BIT) & TICK_BIT);
}

static void queue_again(const siginfo_t *info)
{
	long pid = kernel_pid(), tid = kernel_tid();
	if (info->si_code == SI_TKILL)
		kernel_call(rt_tgsigqueueinfo, pid, tid, SIGPROF, info);
	else if (kernel_call(rt_sigqueueinfo, tid, SIGPROF, info) != 0) /* Also to the process. */
		kernel_call(kill, pid, SIGPROF);
}

void mask_discard_tick(void)
{
	signal_bits tick = TICK_BIT;
	siginfo_t info = { 0 };
	while (kernel_call(rt_sigtimedwait, &tick, &info, &(struct timespec){ 0 }, sizeof tick) ==
	       SIGPROF) {
		if (!engine_sent(&info)) {
			queue_again(&info);
			return;
		}
	}
}

void mask_set_taker(int tid)
{
	taker = tid;
}

void mask_resign_as_taker(void)
{
	int own = current_thread ? (int)current_thread->tid : 0;
	atomic_compare_exchange_strong(&taker, &own, 0);
}

/* These two codes are only ever sent to a whole process. A thread may not forge them for another,
 * so they travel as a pointer to this table. */
static const int process_codes[] = { SI_USER, SI_KERNEL };

static bool pass_to_taker(const siginfo_t *info)
{
	int tid = taker;
	for (size_t i = 0; i < COUNT_OF(process_codes) && tid && tid != kernel_tid(); i++) {
		if (info->si_code != process_codes[i])
			continue;
		siginfo_t wrapped = *info;
		wrapped.si_code = SI_QUEUE;
		wrapped.si_value.sival_ptr = (void *)&process_codes[i];
		return kernel_call(rt_tgsigqueueinfo, kernel_pid(), tid, SIGPROF, &wrapped) == 0;
	}
	return false;
}

void mask_unwrap(siginfo_t *info)
{
	for (size_t i = 0; i < COUNT_OF(process_codes); i++) {
		if (info->si_code == SI_QUEUE && info->si_value.sival_ptr == &process_codes[i]) {
			info->si_code = process_codes[i];
			info->si_value.sival_ptr = NULL;
		}
	}
}

void mask_yield(const siginfo_t *info, ucontext_t *context)
{
	if (pass_to_taker(info))
		return;
	if (current_thread && in_own_process()) {
		yielding = true;
		engine_stop(current_thread);
		mask_discard_tick();
	}
	context->uc_sigmask.__val[0] |= TICK_BIT;
	queue_again(info);
}

bool mask_is_yielding(void)
{
	return yielding;
}

void mask_stop_yielding(void)
{
	if (yielding && current_thread)
		engine_start(current_thread);
	yielding = false;
}

void mask_apply(void)
{
	signal_bits pending = TICK_BIT;
	if (!yielding || kernel_call(rt_sigpending, &pending, sizeof pending) != 0 ||
	    pending & TICK_BIT)
		return;
	mask_stop_yielding();
	mask_make_virtual();
}
