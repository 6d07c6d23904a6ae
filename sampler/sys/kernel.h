/* sampler/sys/kernel.h: the sampler's own system calls. They leave errno alone, are no cancellation
 * points, pass no other library's wrappers, and fail where a seccomp filter would kill for them.
 * Safe in signal context. */
#pragma once
#include "sampler/sys/x86_64.h"

#include <stddef.h>
#include <sys/syscall.h>
#include <time.h>

/* kernel_call(NAME, ARGUMENT...) returns the result, or a negated errno. */
#define kernel_call(name, ...) KERNEL_CALL_PADDED(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define KERNEL_CALL_PADDED(number, a, b, c, d, e, f, ...)                                       \
	checked_system_call(number, (const long[]){ (long)(a), (long)(b), (long)(c), (long)(d), \
						    (long)(e), (long)(f) })

long checked_system_call(long number, const long arguments[6]);
long kernel_clone(unsigned long flags, void (*run)(void *), void *argument); /* See raw_clone(). */

static inline int kernel_pid(void)
{
	return (int)kernel_call(getpid);
}

static inline int kernel_tid(void)
{
	return (int)kernel_call(gettid);
}

int64_t kernel_clock_ns(clockid_t clock); /* -1 on failure. */

/* The kernel's signal set, which is also the first word of a sigset_t. */
typedef uint64_t signal_bits;

static inline signal_bits signal_bit(int signo)
{
	return UINT64_C(1) << (signo - 1);
}

/* By the kernel or by libc, which keeps two for itself. */
#define NEVER_BLOCKED                                                         \
	(signal_bit(SIGKILL) | signal_bit(SIGSTOP) | signal_bit(__SIGRTMIN) | \
	 signal_bit(__SIGRTMIN + 1))

/* Returns the mask as it was. */
signal_bits kernel_mask(int how, signal_bits signals);

static inline signal_bits kernel_block_all(void)
{
	return kernel_mask(SIG_BLOCK, ~UINT64_C(0));
}

/* Copies memory that may not be mapped. Returns how many bytes could be read. */
size_t read_own_memory(void *out, uintptr_t address, size_t size);
/* The same, and quicker, for memory that no other thread can unmap: the caller's own stack. */
size_t read_lasting_memory(void *out, uintptr_t address, size_t size);
bool page_is_readable(uintptr_t address);

/* Runs `job` in a brief thread that has a descriptor table of its own, so that whatever it opens
 * takes no number from the program. It does nothing if no thread can be had. */
void run_aside(void (*job)(void *), void *argument);
