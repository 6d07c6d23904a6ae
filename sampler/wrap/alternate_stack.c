/* A thread has one alternate stack, and ours stays installed: the program's may be too small for a
 * tick, or freed without being removed. Its handlers are moved to it (sampler/signal/action.h). */
#include "sampler/process.h"
#include "sampler/thread/thread.h"
#include "sampler/wrap/wrap.h"

enum { SMALLEST_STACK = 2048 };	  /* The kernel's MINSIGSTKSZ. */
#define DISARMS_ITSELF (1u << 31) /* SS_AUTODISARM, which only the kernel can provide. */

static bool runs_on(stack_t stack)
{
	return stack_holds(stack, (uintptr_t)__builtin_frame_address(0));
}

static int find_programs_stack(const struct thread *thread, stack_t *found)
{
	if (thread->program_stack.ss_size) {
		*found = thread->program_stack;
		found->ss_flags = runs_on(*found) ? SS_ONSTACK : 0;
		return 0;
	}
	int result = libc.sigaltstack(NULL, found);
	if (result == 0 && found->ss_sp == own_stack(thread).ss_sp)
		*found = (stack_t){ .ss_flags = SS_DISABLE };
	return result;
}

static int set_programs_stack(struct thread *thread, const stack_t *stack, const stack_t *current)
{
	if (current->ss_flags & SS_ONSTACK)
		return (int)with_errno(-EPERM);
	bool disables = (stack->ss_flags & ~DISARMS_ITSELF) == SS_DISABLE;
	if (!disables && stack->ss_flags & ~SS_ONSTACK) {
		int result = libc.sigaltstack(stack, NULL);
		if (result == 0)
			thread->program_stack.ss_size = 0;
		return result;
	}
	if (!disables && stack->ss_size < SMALLEST_STACK)
		return (int)with_errno(-ENOMEM);

	signal_bits mask = kernel_block_all();
	stack_t own = own_stack(thread);
	thread->program_stack = disables ? (stack_t){ 0 } : *stack;
	kernel_call(sigaltstack, &own, NULL);
	kernel_mask(SIG_SETMASK, mask);
	return 0;
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *before)
{
	struct thread *thread = current_thread;
	if (!thread || (stack && !in_own_process()))
		return REAL(sigaltstack)(stack, before);
	stack_t current;
	if (find_programs_stack(thread, &current) != 0 ||
	    (stack && set_programs_stack(thread, stack, &current) != 0))
		return -1;
	if (before)
		*before = current;
	return 0;
}

/* The fortified longjmp aborts on a jump to a lower address, unless the kernel says that the
 * thread is on its alternate stack. */
EXPORT void __longjmp_chk(sigjmp_buf target, int value)
{
	if (current_thread && runs_on(current_thread->program_stack))
		siglongjmp(target, value);
	REAL(__longjmp_chk)(target, value);
	__builtin_unreachable();
}
