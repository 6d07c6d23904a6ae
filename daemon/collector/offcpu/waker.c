#include "daemon/collector/offcpu/waker.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/numbers.h"
#include "common/os/event_loop.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { ENOUGH_PERIODS = 5, MAX_THREADS = 64, STACK_SIZE = 64 * 1024, CHANNEL = 3 };
#define MEAN_NAP_NS (1500 * MICROSECOND_NS)
#define REQUEST_LASTS_NS (300 * MILLISECOND_NS)
#define FIRST_HOLD_NS (2 * SECOND_NS)
#define LONGEST_HOLD_NS (32 * SECOND_NS)
#define MAX_IDLE_NS (5 * SECOND_NS)

/* The helper's process. It has a thread for each CPU that is asked for. */

static _Atomic int64_t wanted_until_ns[CPU_SETSIZE]; /* 0 where there is no thread. */
static atomic_int thread_count;

static void *wake_at_random(void *slot)
{
	_Atomic int64_t *until_ns = slot;
	cpu_set_t only;
	CPU_ZERO(&only);
	CPU_SET(until_ns - wanted_until_ns, &only);
	bool is_there = sched_setaffinity(0, sizeof only, &only) == 0;
	for (unsigned seed = gettid(); is_there && clock_ns(CLOCK_MONOTONIC) < *until_ns;)
		nanosleep(&(struct timespec){ 0, MEAN_NAP_NS / 2 + rand_r(&seed) % MEAN_NAP_NS },
			  NULL);
	*until_ns = 0;
	thread_count--;
	return NULL;
}

/* It is a process of its own since a seccomp filter may kill for sched_setaffinity. */
static _Noreturn void help(int channel)
{
	dup2(channel, CHANNEL);
	closefrom(CHANNEL + 1);
	prctl(PR_SET_NAME, "sleepyd-waker");
	prctl(PR_SET_DUMPABLE, 0);
	pthread_attr_t light;
	pthread_attr_init(&light);
	pthread_attr_setstacksize(&light, STACK_SIZE);
	pthread_attr_setdetachstate(&light, PTHREAD_CREATE_DETACHED);
	for (int cpu; recv(CHANNEL, &cpu, sizeof cpu, MSG_WAITALL) == sizeof cpu;) {
		_Atomic int64_t *until_ns = &wanted_until_ns[cpu];
		if (atomic_exchange(until_ns, clock_ns(CLOCK_MONOTONIC) + REQUEST_LASTS_NS))
			continue;
		if (++thread_count > MAX_THREADS ||
		    pthread_create(&(pthread_t){ 0 }, &light, wake_at_random, (void *)until_ns) !=
			    0) {
			*until_ns = 0;
			thread_count--;
		}
	}
	_exit(0);
}

/* The collector's side. */

static pid_t helper;
static int channel = -1;
static int64_t asked_ns;
static bool has_failed;

void waker_stop(void)
{
	if (helper <= 0)
		return;
	close_fd(&channel);
	kill(helper, SIGKILL);
	waitpid(helper, NULL, 0);
	helper = 0;
}

void waker_tidy(int64_t now_ns)
{
	if (helper > 0 && waitpid(helper, NULL, WNOHANG) == helper) {
		has_failed = true;
		helper = 0;
		close_fd(&channel);
	} else if (now_ns - asked_ns > MAX_IDLE_NS) {
		waker_stop();
	}
}

static void ask(int cpu, int64_t now_ns)
{
	if (has_failed || cpu < 0 || cpu >= CPU_SETSIZE)
		return;
	if (helper <= 0 && (helper = loop_fork(&channel)) == 0)
		help(channel);
	asked_ns = now_ns;
	send(channel, &cpu, sizeof cpu, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* It has waited for the CPU much, in turns shorter than a tick, and most ticks are missing. */
static bool is_starved(const struct starvation *starvation, const struct schedule *now)
{
	struct timespec tick = { 0, 0 };
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	int64_t cpu_ns = now->cpu_ns - starvation->since.cpu_ns;
	return starvation->ticked_ns < cpu_ns / 2 &&
	       now->waited_ns - starvation->since.waited_ns > cpu_ns / 4 &&
	       (now->timeslices - starvation->since.timeslices) * timespec_ns(tick) > cpu_ns;
}

bool waker_attend(struct thread *thread, const struct schedule *schedule)
{
	struct starvation *starvation = &thread->starvation;
	int64_t now_ns = thread->process->os->now_ns(), period_ns = thread->process->period_ns;
	if (schedule->cpu_ns - starvation->since.cpu_ns >= ENOUGH_PERIODS * period_ns) {
		if (is_starved(starvation, schedule)) {
			/* While it is helped it looks well, so each relapse earns a longer spell.
			 */
			if (now_ns >= starvation->until_ns)
				starvation->hold_ns =
					MIN(MAX(2 * starvation->hold_ns, FIRST_HOLD_NS),
					    LONGEST_HOLD_NS);
			starvation->until_ns = now_ns + starvation->hold_ns;
		}
		starvation->since = *schedule;
		starvation->ticked_ns = 0;
	}
	if (now_ns < starvation->until_ns)
		ask(task_read_cpu(&thread->task), now_ns);
	return now_ns < starvation->until_ns;
}
