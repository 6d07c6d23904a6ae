// Resets and blocks every signal through syscall(), as process launchers do.
#include "busy.h"

#include <sys/syscall.h>

int main(void)
{
	const uint64_t to_default[4] = { 0 }, all = ~UINT64_C(0);
	uint64_t found[4], mask;
	for (int sig = 1; sig < NSIG; sig++) {
		// Before glibc 2.34, libpthread has handlers for its own two from the start.
		int is_libcs = sig > SIGSYS && sig < SIGRTMIN;
		if (syscall(SYS_rt_sigaction, sig, to_default, found, sizeof mask) == 0)
			CHECK(is_libcs || found[0] <= (uintptr_t)SIG_IGN);
	}
	CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, 8, NULL, sizeof mask) == -1 &&
	      errno == EFAULT);
	CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof mask) == 0);
	busy_work(300 * MS);
	CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask) == 0);
	CHECK(mask >> (SIGPROF - 1) & 1);
	return ok();
}
