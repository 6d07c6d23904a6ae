/* Linked into a program, this makes its CPU clocks the one that counts the kernel's ticks, as the
 * sampler's does. Reading an exact clock lets a busy scheduler switch threads between two ticks, so
 * a loop that is timed by one may get next to no samples. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { THIS_THREADS_TICKS = -4 };

#define PRIVATE __attribute__((visibility("hidden")))

PRIVATE int clock_gettime(clockid_t clock, struct timespec *now)
{
	if (clock == CLOCK_THREAD_CPUTIME_ID)
		clock = THIS_THREADS_TICKS;
	return (int)syscall(SYS_clock_gettime, clock, now);
}

PRIVATE clock_t clock(void)
{
	struct timespec now = { 0, 0 };
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * CLOCKS_PER_SEC + now.tv_nsec / 1000;
}
