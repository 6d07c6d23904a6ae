#include "cover/tracer/spin_wait.h"

#include "common/clock.h"

#include <sched.h>
#include <sys/wait.h>

#define SPIN_NS (300 * MICROSECOND_NS) /* A virtual CPU that was idle takes half of it to wake. */
enum { LONGEST_PAUSE = 64, LONGEST_CROWDED_PAUSE = 1024 };

static pid_t take_event(int *status)
{
	return waitpid(-1, status, WNOHANG | __WALL);
}

/* It spins ever more seldom while that finds nothing, or loses the CPU to other work. */
pid_t spin_wait_for_stop(struct spin_wait *spin_wait, int *status)
{
	pid_t tid = take_event(status);
	if (tid)
		return tid;
	if (spin_wait->pause_left) {
		spin_wait->pause_left--;
		return 0;
	}
	int64_t began_ns = clock_ns(CLOCK_MONOTONIC), spent_ns = 0;
	while (!tid && spent_ns < SPIN_NS) {
		sched_yield(); /* The program may be waiting for this very CPU. */
		tid = take_event(status);
		spent_ns = clock_ns(CLOCK_MONOTONIC) - began_ns;
	}
	if (spent_ns > 2 * SPIN_NS)
		spin_wait->pause_length =
			MIN(8 * spin_wait->pause_length + 7, LONGEST_CROWDED_PAUSE);
	else if (!tid)
		spin_wait->pause_length = MIN(2 * spin_wait->pause_length + 1, LONGEST_PAUSE);
	else
		spin_wait->pause_length -= (spin_wait->pause_length + 7) / 8;
	spin_wait->pause_left = spent_ns < SPIN_NS ? 0 : spin_wait->pause_length;
	return tid;
}
