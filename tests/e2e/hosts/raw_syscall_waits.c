// Waits through syscall() and through an inline system call instruction (x86-64),
// as language runtimes do. Wrapping libc's sleeping functions does not protect
// these from EINTR.
#include "busy.h"

#include <linux/futex.h>
#include <sys/syscall.h>

static long inline_nanosleep(const struct timespec *duration)
{
	long result = SYS_nanosleep;
	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(duration), "S"(0L)
			 : "rcx", "r11", "memory");
	return result;
}

static void *waits(void *unused)
{
	struct timespec timeout = { 0, 100 * 1000000 };
	int word = 0;
	CHECK_LASTS(100 * MS, syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &timeout) == -1 &&
				      errno == ETIMEDOUT);
	CHECK_LASTS(100 * MS, inline_nanosleep(&timeout) == 0);
	return unused;
}

int main(void)
{
	work_and_wait(waits);
	return ok();
}
