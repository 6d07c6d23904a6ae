// Enters seccomp's strict mode, in which even reading the clock is fatal.
#include "busy.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

int main(void)
{
	if (prctl(PR_GET_SECCOMP) == 0) // It cannot be had under a container's filter.
		CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
	busy_work(300 * MS);
	ok();
	syscall(SYS_exit, 0);
}
