#include "sampler/sys/kernel.h"

#include "common/clock.h"
#include "sampler/sys/seccomp.h"

#include <errno.h>
#include <linux/close_range.h>
#include <sched.h>
#include <string.h>
#include <sys/uio.h>

long checked_system_call(long number, const long arguments[6])
{
	return seccomp_tolerates(number, arguments) ? raw_system_call(number, arguments) : -EPERM;
}

long kernel_clone(unsigned long flags, void (*run)(void *), void *argument)
{
	const long arguments[6] = { (long)flags };
	bool tolerated = seccomp_tolerates(SYS_clone, arguments) &&
			 seccomp_tolerates(SYS_exit, (const long[6]){ 0 });
	return tolerated ? raw_clone(flags, run, argument) : -EPERM;
}

int64_t kernel_clock_ns(clockid_t clock)
{
	struct timespec now = { 0, 0 };
	return kernel_call(clock_gettime, clock, &now) == 0 ? timespec_ns(now) : -1;
}

signal_bits kernel_mask(int how, signal_bits signals)
{
	signal_bits before = 0;
	kernel_call(rt_sigprocmask, how, &signals, &before, sizeof signals);
	return before;
}

bool page_is_readable(uintptr_t address)
{
	/* The kernel reads the set before it finds that -1 is no way to change a mask. */
	uintptr_t page = align_down(address, PAGE_BYTES);
	return page && kernel_call(rt_sigprocmask, -1, page, NULL, sizeof(signal_bits)) == -EINVAL;
}

size_t read_lasting_memory(void *out, uintptr_t address, size_t size)
{
	size_t readable = 0;
	while (readable < size && page_is_readable(address + readable))
		readable = MIN(size,
			       align_down(address + readable, PAGE_BYTES) + PAGE_BYTES - address);
	memcpy(out, (const void *)address, readable);
	return readable;
}

size_t read_own_memory(void *out, uintptr_t address, size_t size)
{
	/* Only the kernel's copy is safe from another thread's munmap. But a filter that we have
	 * not seen may well kill for so unusual a call. */
	if (!seccomp_has_unseen_filter()) {
		struct iovec to = { out, size }, from = { (void *)address, size };
		long copied = kernel_call(process_vm_readv, kernel_tid(), &to, 1, &from, 1, 0);
		if (copied >= 0 || copied == -EFAULT)
			return MAX(copied, 0);
	}
	return read_lasting_memory(out, address, size);
}

struct aside {
	void (*job)(void *);
	void *argument;
};

static void enter_aside(void *argument)
{
	enum { ROOM = 16 };
	struct aside *aside = argument;
	if (kernel_call(close_range, 0, ~0u, CLOSE_RANGE_UNSHARE) != 0) {
		if (kernel_call(unshare, CLONE_FILES) != 0)
			return;
		for (int fd = 0; fd < ROOM; fd++)
			kernel_call(close, fd);
	}
	aside->job(aside->argument);
}

void run_aside(void (*job)(void *), void *argument)
{
	enum { MAX_YIELDS = 1000 };
	struct aside aside = { job, argument };
	signal_bits mask = kernel_block_all();
	long tid = kernel_clone(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
					CLONE_SYSVSEM | CLONE_VFORK | CLONE_UNTRACED,
				enter_aside, &aside);
	/* We are released a moment before the thread is gone, and a first thread may rely on
	 * being alone. */
	long pid = kernel_pid();
	bool must_be_gone = tid > 0 && kernel_tid() == pid;
	for (int i = 0; must_be_gone && i < MAX_YIELDS && kernel_call(tgkill, pid, tid, 0) == 0;
	     i++)
		kernel_call(sched_yield);
	kernel_mask(SIG_SETMASK, mask);
}
