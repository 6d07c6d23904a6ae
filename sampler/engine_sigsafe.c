#include "sampler/engine.h"

#include "common/clock.h"
#include "sampler/kernel.h"
#include "sampler/perf_event.h"
#include "sampler/sandbox.h"
#include "sampler/settings.h"

#include <errno.h>

/* The calling thread's user and system time as the kernel's tick counts them. A timer on it fires
 * at every tick that finds the thread running. One on the exact clock passes over a third of those
 * in a thread that often sleeps, and makes up for it with samples of very unequal weight. */
enum { THREAD_TICK_CLOCK = -4 };

struct engine engine;

static atomic_bool retired, itimer_running, itimer_has_run;
static const char *unreported_warning;
static _Atomic int64_t program_itimer_left_ns, program_itimer_interval_ns;

static uint64_t random_below(uint64_t limit, const struct thread *thread)
{
	static _Atomic uint64_t draws;
	return scramble((uint64_t)thread->tid << 32 ^ (uintptr_t)thread ^ draws++) % limit;
}

static long create_timer(uint32_t tid)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SIGPROF,
				  .sigev_value.sival_ptr = &engine,
				  ._sigev_un._tid = (pid_t)tid };
	int timer = -1;
	long result = kernel_call(timer_create, THREAD_TICK_CLOCK, &event, &timer);
	if (result == -EINVAL)
		result = kernel_call(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer);
	return result < 0 ? result : timer;
}

static int64_t timer_period_ns(void)
{
	return MAX(engine.period_ns, engine.kernel_tick_ns);
}

/* The kernel looks at CPU timers only on its own tick. To expire on a random one of the ticks in a
 * period, the very next included, makes a thread's chance of a sample proportional to its life. */
static int64_t first_expiry_ns(const struct thread *thread)
{
	int64_t phase = (int64_t)random_below(timer_period_ns(), thread);
	return MAX(1, phase - phase % engine.kernel_tick_ns);
}

static bool start_timer(struct thread *thread)
{
	long timer = create_timer(thread->tid);
	if (timer < 0)
		return false;
	thread->timer = (int)timer;
	struct itimerspec times = { timespec_from_ns(timer_period_ns()),
				    timespec_from_ns(first_expiry_ns(thread)) };
	return kernel_call(timer_settime, timer, 0, &times, NULL) == 0;
}

static struct timeval timeval_from_ns(int64_t ns)
{
	return (struct timeval){ ns / SECOND_NS, ns % SECOND_NS / MICROSECOND_NS };
}

static int64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * SECOND_NS + time.tv_usec * MICROSECOND_NS;
}

bool engine_occupies_itimer(void)
{
	return itimer_running;
}

void engine_swap_program_itimer(const struct itimerval *value, struct itimerval *before)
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

bool engine_program_itimer_expires(void)
{
	if (!itimer_running || program_itimer_left_ns <= 0)
		return false;
	int64_t left =
		atomic_fetch_sub(&program_itimer_left_ns, engine.period_ns) - engine.period_ns;
	int64_t interval = program_itimer_interval_ns;
	if (left <= 0)
		program_itimer_left_ns = interval ? MAX(left + interval, 1) : 0;
	return left <= 0;
}

static bool occupy_itimer(void)
{
	struct itimerval ours = { timeval_from_ns(engine.period_ns), { 0, 1 } }, before = { 0 };
	if (kernel_call(setitimer, ITIMER_PROF, &ours, &before) != 0)
		return false;
	engine_swap_program_itimer(&before, NULL);
	return true;
}

static void vacate_itimer(void)
{
	struct itimerval programs;
	engine_swap_program_itimer(NULL, &programs);
	kernel_call(setitimer, ITIMER_PROF, &programs, NULL);
}

static bool works(enum wire_engine kind)
{
	struct itimerval unchanged = { 0 };
	if (kind == WIRE_ENGINE_PERF)
		return perf_event_works();
	if (kind == WIRE_ENGINE_ITIMER)
		return kernel_call(getitimer, ITIMER_PROF, &unchanged) == 0 &&
		       kernel_call(setitimer, ITIMER_PROF, &unchanged, NULL) == 0;
	long timer = create_timer(kernel_tid());
	return timer >= 0 && kernel_call(timer_delete, timer) == 0;
}

static const char *explain_choice(enum wire_engine wanted)
{
	if (engine.kind != wanted && wanted == WIRE_ENGINE_PERF)
		return "the system refuses perf_event_open, so another engine ran, no faster than "
		       "the kernel's tick";
	if (engine.kind != wanted)
		return wanted == WIRE_ENGINE_TIMER
			       ? "the system refuses timer_create, so another engine ran"
			       : "the system refuses setitimer, so another engine ran";
	return engine.period_ns > settings.period_ns
		       ? "this engine runs no faster than the kernel's tick; the perf engine does"
		       : NULL;
}

bool engine_choose(void)
{
	struct timespec resolution = timespec_from_ns(4 * MILLISECOND_NS);
	kernel_call(clock_getres, CLOCK_MONOTONIC_COARSE, &resolution);
	engine.kernel_tick_ns = timespec_ns(resolution);
	enum wire_engine wanted = settings.engine;
	if (wanted == WIRE_ENGINE_NONE)
		wanted = settings.period_ns < engine.kernel_tick_ns ? WIRE_ENGINE_PERF
								    : WIRE_ENGINE_TIMER;

	const enum wire_engine order[] = { wanted, WIRE_ENGINE_TIMER, WIRE_ENGINE_ITIMER,
					   WIRE_ENGINE_PERF };
	for (size_t i = 0; i < COUNT_OF(order) && engine.kind == WIRE_ENGINE_NONE; i++)
		if (works(order[i]))
			engine.kind = order[i];
	engine.period_ns = MAX(settings.period_ns,
			       engine.kind == WIRE_ENGINE_PERF ? 0 : engine.kernel_tick_ns);
	unreported_warning = explain_choice(wanted);
	return engine.kind != WIRE_ENGINE_NONE;
}

static bool start_perf(struct thread *thread)
{
	/* A period of its own keeps a thread from falling into step with its work. */
	int64_t spread = engine.period_ns / 8;
	thread->perf_period_ns =
		engine.period_ns - spread / 2 + (int64_t)random_below(spread, thread);
	thread->perf_has_ticked = false;
	thread->perf_page = perf_event_start(thread->tid, thread->perf_period_ns);
	return thread->perf_page;
}

static void warn_once(atomic_bool *warned, const char *text)
{
	if (!atomic_exchange(warned, true))
		link_warn(text);
}

void engine_start(struct thread *thread)
{
	static atomic_bool warned_of_choice, warned_of_timer, warned_of_perf;
	if (retired || thread->timer >= 0 || thread->perf_page ||
	    !sandbox_tolerates(SYS_rt_sigreturn, (const long[6]){ 0 }))
		return;
	if (unreported_warning)
		warn_once(&warned_of_choice, unreported_warning);
	if (engine.kind == WIRE_ENGINE_ITIMER) {
		itimer_has_run = true;
		if (!atomic_exchange(&itimer_running, true))
			occupy_itimer();
		return;
	}
	if (engine.kind == WIRE_ENGINE_PERF && !start_perf(thread))
		warn_once(&warned_of_perf, "some threads got no perf event, and were sampled no "
					   "faster than the kernel's tick");
	if (!start_timer(thread))
		warn_once(&warned_of_timer, "some threads got no CPU timer (RLIMIT_SIGPENDING, or "
					    "seccomp), so some CPU time has no stack");
}

void engine_stop(struct thread *thread)
{
	if (thread->timer >= 0)
		kernel_call(timer_delete, thread->timer);
	if (thread->perf_page)
		perf_event_stop(thread->perf_page);
	thread->timer = -1;
	thread->perf_page = NULL;
}

void engine_after_fork(struct thread *thread)
{
	thread->timer = -1; /* A child inherits none of the three. */
	thread->perf_page = NULL;
	itimer_running = false;
}

void engine_retire(void)
{
	retired = true;
}

bool engine_is_retired(void)
{
	return retired;
}

void engine_before_exec(struct thread *thread)
{
	if (thread)
		engine_stop(thread);
	if (atomic_exchange(&itimer_running, false))
		vacate_itimer();
}

void engine_after_failed_exec(struct thread *thread)
{
	if (thread && !mask_is_yielding())
		engine_start(thread);
}

bool engine_sent(const siginfo_t *info)
{
	if (info->si_code == SI_TIMER)
		return info->si_value.sival_ptr == &engine;
	return (engine.kind == WIRE_ENGINE_PERF && info->si_code == POLL_IN) ||
	       (itimer_has_run && info->si_code == SI_KERNEL);
}

/* Without privileges a perf event sees user mode only, and nothing of a thread that ends before
 * its first period. The timer beside it stands for those two. */
int64_t engine_weigh(struct thread *thread, const siginfo_t *info, bool in_kernel)
{
	if (info->si_code == SI_TIMER)
		return thread->perf_has_ticked && !in_kernel
			       ? 0
			       : timer_period_ns() * (1 + (int64_t)info->si_overrun);
	if (engine.kind == WIRE_ENGINE_ITIMER)
		return engine.period_ns;
	/* The timer has covered the first period. Half a period is still owed on average: the
	 * part that the thread will not finish. */
	bool first = !thread->perf_has_ticked;
	thread->perf_has_ticked = true;
	return first ? thread->perf_period_ns / 2 : thread->perf_period_ns;
}
