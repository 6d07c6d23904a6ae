/* sampler/sys/x86_64.h: what the sampler needs that is specific to the CPU. Safe in signal context.
 */
#pragma once
#include <linux/audit.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ucontext.h>

enum { PAGE_BYTES = 4096 };
#define SECCOMP_ARCHITECTURE AUDIT_ARCH_X86_64

typedef void signal_handler(int signo, siginfo_t *info, void *context);

/* A signal on its way to a handler. sampler/signal/action_x86_64.S knows this layout. */
struct delivery {
	long signo;
	siginfo_t *info;
	ucontext_t *context;
	char *sp;		 /* At the handler's entry; it points at the return address. */
	signal_handler *handler; /* NULL to return at once. */
};

/* Copies the kernel's signal frame to just below `top`, so that the handler runs there. Does
 * nothing if the caller of signal_entry was not the kernel. */
void move_signal_frame(struct delivery *delivery, uintptr_t top);

typedef void stack_job(const struct delivery *argument);
void call_on_stack(stack_job *job, const struct delivery *argument, void *top);

static inline uintptr_t interrupted_sp(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RSP];
}

/* Neither can be split by a signal. They take no lock, so no other thread may write there. */
static inline void add_within_thread(int64_t *sum, int64_t amount)
{
	__asm__ volatile("addq %1, %0" : "+m"(*sum) : "er"(amount) : "memory");
}

static inline bool swap_within_thread(int64_t *value, int64_t expected, int64_t desired)
{
	bool swapped;
	__asm__ volatile("cmpxchgq %3, %1"
			 : "=@ccz"(swapped), "+m"(*value), "+a"(expected)
			 : "r"(desired)
			 : "memory");
	return swapped;
}

/* Whether the thread was on its way back from the kernel: a WIRE_SAMPLE_ flag, or 0. */
unsigned kernel_work_before(const ucontext_t *context);

/* Returns a negated errno on failure. Use kernel_call(), which respects the program's sandbox. */
long raw_system_call(long number, const long arguments[6]);

/* Clones. The child runs `run` on the caller's stack, so it must either be a vfork or have memory
 * of its own, and exits when that returns. Returns as raw_system_call() does. */
long raw_clone(unsigned long flags, void (*run)(void *), void *argument);
