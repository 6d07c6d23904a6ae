#include "sampler/engine/itimer.h"

#include "common/numbers.h"
#include "common/tick_path.h"
#include "sampler/sys/kernel.h"

#include <stdatomic.h>

#define LONGEST_S (INT64_MAX / SECOND_NS - 1) /* The kernel shortens longer times too. */

READ_BY_TICK static atomic_bool itimer_running, itimer_has_run;
static int64_t tick_period_ns;
static _Atomic int64_t program_itimer_left_ns, program_itimer_interval_ns;

static struct timeval timeval_from_ns(int64_t ns)
{
	return (struct timeval){ ns / SECOND_NS, ns % SECOND_NS / MICROSECOND_NS };
}

static int64_t timeval_ns(struct timeval time)
{
	return MIN(time.tv_sec, LONGEST_S) * SECOND_NS + time.tv_usec * MICROSECOND_NS;
}

bool itimer_is_occupied(void)
{
	return itimer_running;
}

void itimer_swap_programs(const struct itimerval *value, struct itimerval *before)
{
	struct itimerval was = { timeval_from_ns(program_itimer_interval_ns),
				 timeval_from_ns(MAX(program_itimer_left_ns, 0)) };
	if (value) {
		program_itimer_interval_ns = timeval_ns(value->it_interval);
		program_itimer_left_ns = timeval_ns(value->it_value);
	}
	if (before)
		*before = was;
}

ON_TICK_PATH bool itimer_of_program_expires(void)
{
	if (!itimer_running || program_itimer_left_ns <= 0)
		return false;
	int64_t left = atomic_fetch_sub(&program_itimer_left_ns, tick_period_ns) - tick_period_ns;
	int64_t interval = program_itimer_interval_ns;
	if (left <= 0)
		program_itimer_left_ns = interval ? MAX(left + interval, 1) : 0;
	return left <= 0;
}

bool itimer_works(void)
{
	struct itimerval unchanged = { 0 };
	return kernel_call(getitimer, ITIMER_PROF, &unchanged) == 0 &&
	       kernel_call(setitimer, ITIMER_PROF, &unchanged, NULL) == 0;
}

void itimer_occupy(int64_t period_ns)
{
	itimer_has_run = true;
	tick_period_ns = period_ns;
	struct itimerval ours = { timeval_from_ns(period_ns), { 0, 1 } }, before = { 0 };
	if (!atomic_exchange(&itimer_running, true) &&
	    kernel_call(setitimer, ITIMER_PROF, &ours, &before) == 0)
		itimer_swap_programs(&before, NULL);
}

void itimer_vacate(void)
{
	if (!atomic_exchange(&itimer_running, false))
		return;
	struct itimerval programs;
	itimer_swap_programs(NULL, &programs);
	kernel_call(setitimer, ITIMER_PROF, &programs, NULL);
}

void itimer_after_fork(void)
{
	itimer_running = false;
}

bool itimer_was_ever_occupied(void)
{
	return itimer_has_run;
}
