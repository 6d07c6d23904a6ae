#include "sampler/thread_life.h"

#include "common/numbers.h"
#include "sampler/engine/engine.h"
#include "sampler/instrument/calls.h"
#include "sampler/signal/mask.h"
#include "sampler/sys/glibc.h"
#include "sampler/sys/kernel.h"
#include "sampler/sys/own_memory.h"
#include "sampler/sys/process_state.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
	MAPPING_SIZE = PAGE_BYTES + OWN_STACK_SIZE + sizeof(struct thread),
	SPARE_COUNT = 32,
	ADVICE_GUARD = 102, /* Linux 6.13: a guard page that, unlike mprotect, costs no mapping. */
	KEPT_FREE_BELOW_FIRST_STACK = 128 << 20, /* By the kernel, whatever the limit. */
};

static _Atomic(struct thread *) spares[SPARE_COUNT];
static pthread_key_t end_key;

struct thread *thread_allocate(void)
{
	for (size_t i = 0; i < SPARE_COUNT; i++) {
		struct thread *spare = spares[i] ? atomic_exchange(&spares[i], NULL) : NULL;
		if (spare)
			return spare;
	}
	char *memory = own_map(MAPPING_SIZE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1);
	if (!memory)
		return NULL;
	kernel_call(madvise, memory, PAGE_BYTES, ADVICE_GUARD);
	return (struct thread *)(memory + PAGE_BYTES + OWN_STACK_SIZE);
}

void thread_release(struct thread *thread)
{
	for (size_t i = 0; i < SPARE_COUNT; i++) {
		struct thread *none = NULL;
		if (atomic_compare_exchange_strong(&spares[i], &none, thread))
			return;
	}
	own_unmap((char *)own_stack(thread).ss_sp - PAGE_BYTES, MAPPING_SIZE);
}

/* The key's value counts the rounds of destructors, so that the program's are still sampled. */
static void end_thread(void *round)
{
	if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS) {
		pthread_setspecific(end_key, (char *)round + 1);
		return;
	}
	struct thread *thread = current_thread;
	if (!thread || !in_own_process())
		return;
	/* Taking the engine down is no part of the life that is reported. */
	signal_bits mask = kernel_block_all();
	thread_report(connection_current(), WIRE_THREAD_END, 0);
	engine_stop(thread);
	calls_end_thread();
	current_thread = NULL;
	kernel_mask(SIG_SETMASK, mask);
	mask_make_real();
	if (kernel_call(sigaltstack, &(stack_t){ .ss_flags = SS_DISABLE }, NULL) == 0)
		thread_release(thread);
}

bool threads_set_up(void)
{
	return pthread_key_create(&end_key, end_thread) == 0;
}

static void find_stack(struct thread *thread, size_t size)
{
	if (size) {
		/* glibc puts a thread's control block in the last page of its stack. */
		thread->stack_top = (uintptr_t)pthread_self();
		thread->stack_low = thread->stack_top - size + PAGE_BYTES;
		return;
	}
	struct rlimit limit = { 0, 0 };
	kernel_call(prlimit64, 0, RLIMIT_STACK, NULL, &limit);
	thread->root_sp = (uintptr_t)__libc_stack_end;
	thread->stack_top = thread->root_sp + sizeof(long);
	thread->stack_low = thread->root_sp - MIN(limit.rlim_cur, KEPT_FREE_BELOW_FIRST_STACK);
}

void thread_adopt(struct thread *thread, size_t stack_size)
{
	memset(thread, 0, offsetof(struct thread, trace));
	thread->timer = -1;
	thread->tid = kernel_tid();
	find_stack(thread, stack_size);

	/* One that a sanitizer has installed before us stays. */
	stack_t own = own_stack(thread), before = { .ss_flags = SS_DISABLE };
	kernel_call(sigaltstack, &own, &before);
	if (!(before.ss_flags & SS_DISABLE))
		kernel_call(sigaltstack, &before, NULL);

	current_thread = thread;
	pthread_setspecific(end_key, (void *)1);
	mask_make_virtual();
}

void thread_resume_ticks(struct thread *thread)
{
	if (thread && !mask_is_yielding())
		engine_start(thread);
}

void thread_start_sampling(unsigned flags)
{
	/* The life begins after the wait for a perf event, and no tick may come before it. */
	signal_bits mask = kernel_block_all();
	thread_resume_ticks(current_thread);
	thread_report(connection_current(), WIRE_THREAD_BEGIN, flags);
	kernel_mask(SIG_SETMASK, mask);
}
