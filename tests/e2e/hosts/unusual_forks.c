// Works only in children made by _Fork, clone and syscall(), which run no fork handlers. One more
// shares its parent's memory and ends by _exit, which must not end the parent's profile.
#include "busy.h"

#include <sched.h>
#include <sys/syscall.h>

static int work(void *unused)
{
	(void)unused;
	busy_work(80 * MS);
	_exit(3);
}

static int leave(void *unused)
{
	(void)unused;
	_exit(3);
}

int main(void)
{
	static _Alignas(16) char stack[65536];
	CHECK(wait_status(clone(leave, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL)) == 3);
	CHECK(wait_status(clone(work, stack + sizeof stack, SIGCHLD, NULL)) == 3);
	for (int way = 0; way < 3; way++) {
		long child = way == 0	? _Fork()
			     : way == 1 ? syscall(SYS_fork)
					: syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
		if (child == 0)
			work(NULL);
		CHECK(wait_status((pid_t)child) == 3);
	}
	return ok();
}
