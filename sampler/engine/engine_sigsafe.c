#include "sampler/engine/engine.h"

#include "common/clock.h"
#include "common/tick_path.h"
#include "sampler/engine/itimer.h"
#include "sampler/engine/perf_event.h"
#include "sampler/sys/kernel.h"
#include "sampler/sys/seccomp.h"
#include "sampler/sys/settings.h"

#include <errno.h>

/* The calling thread's user and system time as the kernel's tick counts them. A timer on it fires
 * at every tick that finds the thread running. One on the exact clock passes over a third of those
 * in a thread that often sleeps, and makes up for it with samples of very unequal weight. */
enum { THREAD_TICK_CLOCK = -4 };

/* A program that is switched off keeps a slow tick, by which it learns that it is on again. */
#define OFF_PERIOD_NS (100 * MILLISECOND_NS)

READ_BY_TICK static atomic_bool retired, perf_has_run;
static enum wire_engine chosen_kind;
READ_BY_TICK static _Atomic uint32_t followed_rate = RATE_OWN;
static _Thread_local int64_t started_period_ns; /* The engine's, when this thread's ticks began. */
static const char *unreported_warning;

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
	return MAX(started_period_ns, engine.kernel_tick_ns);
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

/* Services are commonly killed for perf_event_open. */
static bool may_try_perf(void)
{
	if (settings.engine == WIRE_ENGINE_PERF)
		return true;
	seccomp_look_for_unseen_filter();
	return !seccomp_has_unseen_filter();
}

static bool works(enum wire_engine kind)
{
	if (kind == WIRE_ENGINE_PERF)
		return may_try_perf() && perf_event_works();
	if (kind == WIRE_ENGINE_ITIMER)
		return itimer_works();
	long timer = create_timer(kernel_tid());
	return timer >= 0 && kernel_call(timer_delete, timer) == 0;
}

static const char *explain_choice(enum wire_engine wanted)
{
	if (wanted == WIRE_ENGINE_PERF && !may_try_perf())
		return "its seccomp filter might kill it for perf_event_open, so it was sampled no "
		       "faster than the kernel's tick; if that call is allowed, set "
		       "SLEEPY_ENGINE=perf";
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

static void set_rate(enum wire_engine kind, int64_t period_ns)
{
	engine.kind = kind;
	engine.period_ns = MAX(period_ns, kind == WIRE_ENGINE_PERF ? 0 : engine.kernel_tick_ns);
	if (kind == WIRE_ENGINE_PERF)
		perf_has_run = true;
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
	for (size_t i = 0; i < COUNT_OF(order) && chosen_kind == WIRE_ENGINE_NONE; i++)
		if (works(order[i]))
			chosen_kind = order[i];
	set_rate(chosen_kind, settings.period_ns);
	unreported_warning = explain_choice(wanted);
	return engine.kind != WIRE_ENGINE_NONE;
}

static bool start_perf(struct thread *thread)
{
	/* A period of its own keeps a thread from falling into step with its work. */
	int64_t spread = engine.period_ns / 8;
	thread->perf_period_ns =
		engine.period_ns - spread / 2 + (int64_t)random_below(spread, thread);
	if (may_try_perf())
		thread->perf_page = perf_event_start(thread->tid, thread->perf_period_ns);
	return thread->perf_page;
}

static void warn_once(atomic_bool *warned, const char *text)
{
	if (!settings.exact_modes && !atomic_exchange(warned, true))
		connection_warn(text);
}

void engine_start(struct thread *thread)
{
	static atomic_bool warned_of_choice, warned_of_timer, warned_of_perf;
	if (retired || thread->timer >= 0 || thread->perf_page ||
	    !seccomp_tolerates(SYS_rt_sigreturn, (const long[6]){ 0 }))
		return;
	if (unreported_warning)
		warn_once(&warned_of_choice, unreported_warning);
	started_period_ns = engine.period_ns;
	if (engine.kind == WIRE_ENGINE_ITIMER) {
		itimer_occupy(engine.period_ns);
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
	thread->perf_has_ticked = false;
}

void engine_after_fork(struct thread *thread)
{
	thread->timer = -1; /* A child inherits none of the three. */
	thread->perf_page = NULL;
	thread->perf_has_ticked = false;
	itimer_after_fork();
}

static void take_rate(uint32_t rate)
{
	if (chosen_kind == WIRE_ENGINE_ITIMER) /* The program's own timer depends on its rate. */
		return;
	int64_t period_ns = rate == RATE_OWN   ? settings.period_ns
			    : rate == RATE_OFF ? OFF_PERIOD_NS
					       : MAX(rate, SECOND_NS / WIRE_MAX_HZ);
	bool needs_perf = period_ns < MIN(engine.kernel_tick_ns, settings.period_ns) &&
			  chosen_kind == WIRE_ENGINE_TIMER && settings.engine == WIRE_ENGINE_NONE &&
			  may_try_perf();
	set_rate(needs_perf ? WIRE_ENGINE_PERF : chosen_kind, MIN(period_ns, SECOND_NS));
}

ON_TICK_PATH bool engine_follow(struct thread *thread, struct connection *connection)
{
	uint32_t rate = atomic_load_explicit(&connection->ring.control->rate, memory_order_relaxed),
		 before = followed_rate;
	bool is_new = rate != RATE_UNSAID && rate != before &&
		      atomic_compare_exchange_strong(&followed_rate, &before, rate);
	if (is_new)
		take_rate(rate);
	bool was_off = started_period_ns == OFF_PERIOD_NS && engine.period_ns != OFF_PERIOD_NS;
	if (started_period_ns != engine.period_ns) {
		engine_stop(thread);
		engine_start(thread);
	}
	if (is_new && rate != RATE_OFF) {
		bool lacks_perf = engine.kind == WIRE_ENGINE_PERF && !thread->perf_page;
		struct wire_rate report = {
			{ .size = sizeof report, .type = WIRE_RATE },
			.rate = lacks_perf ? timer_period_ns() : engine.period_ns,
			.engine = lacks_perf ? WIRE_ENGINE_TIMER : engine.kind
		};
		connection_send(connection, &report.header);
	}
	return followed_rate != RATE_OFF && !was_off;
}

void engine_retire(void)
{
	retired = true;
}

ON_TICK_PATH bool engine_is_retired(void)
{
	return retired;
}

void engine_before_exec(struct thread *thread)
{
	if (thread)
		engine_stop(thread);
	itimer_vacate();
}

bool engine_sent(const siginfo_t *info)
{
	if (info->si_code == SI_TIMER)
		return info->si_value.sival_ptr == &engine;
	return (perf_has_run && info->si_code == POLL_IN) ||
	       (itimer_was_ever_occupied() && info->si_code == SI_KERNEL);
}

/* Without privileges a perf event sees user mode only, and nothing of a thread that ends before
 * its first period. The timer beside it stands for those two. */
ON_TICK_PATH int64_t engine_weigh(struct thread *thread, const siginfo_t *info, bool in_kernel)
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
	thread->perf_has_ticked = thread->perf_page;
	return first ? thread->perf_period_ns / 2 : thread->perf_period_ns;
}
