#include "daemon/collector/offcpu/poller.h"

#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/state.h"
#include "daemon/collector/offcpu/blocked_stack.h"
#include "daemon/collector/target/labels_and_pause.h"

#include <errno.h>
#include <signal.h>

enum {
	STALL_PERIODS = 12,
	/* Once a thread both sleeps and waits for a CPU, so many polls try to catch it waiting. A
	 * wait that is caught is likely to be far longer than the others. */
	CLOSE_POLLS = 32,
	WEIGHT_OF_SEEN_WAIT = 50,
	/* After so many sortings in a row without a sleep, there is probably nothing to sort. */
	SLEEPLESS_SORTINGS = 2,
};
/* The most between two polls: the larger of the first, and of the second for each thread. */
#define MAX_BACKOFF_NS (250 * MILLISECOND_NS)
#define BACKOFF_PER_THREAD_NS (500 * MICROSECOND_NS)
#define SHORTEST_STALL_NS (50 * MILLISECOND_NS)
#define WAIT_WORTH_SORTING_NS (300 * MICROSECOND_NS) /* Sorting costs a read of `status`. */
#define WAIT_WORTH_SORTING_WITHOUT_SLEEPS_NS (3 * MILLISECOND_NS)

void poller_give_up(struct client *client, const char *reason)
{
	if (client->lacks_stacks)
		return;
	client->lacks_stacks = true;
	for (struct thread *thread = client->threads; thread; thread = thread->hh.next)
		thread->account.lacks_stacks = true;
	AUTO_FREE char *text = xasprintf("blocked time has no stacks, because %s", reason);
	client_warn(client, text);
}

void poller_note_hidden(struct client *client)
{
	/* The thread, or the whole process, may have ended, and word of that was only late. */
	if ((client->procfs_pid && procfs_count_threads(client->procfs_pid)) ||
	    (kill(client->pid, 0) != 0 && errno == ESRCH))
		return;
	if (client->has_wall)
		poller_give_up(client, "/proc hides the process (hidepid)");
	client->procfs_pid = 0;
	for (struct thread *thread = client->threads; thread; thread = thread->hh.next)
		thread->missed_ns = 0;
}

static bool is_in_inner_namespace(const struct client *client)
{
	return (uint32_t)client->procfs_pid != client->own_pid;
}

enum reading { READ, GONE, UNREADABLE };

static enum reading read_schedule(struct thread *thread, struct schedule *schedule)
{
	struct client *client = thread->client;
	if (!client->procfs_pid || !procfs_shows_schedules())
		return UNREADABLE;
	if (!thread->task.tid)
		thread->task.tid = is_in_inner_namespace(client)
					   ? procfs_find_thread(client->procfs_pid, thread->tid)
					   : (int)thread->tid;
	if (!task_read_schedule(&thread->task, schedule))
		return errno == ESRCH || errno == ENOENT ? GONE : UNREADABLE;
	/* An exec by another thread gives that one the first thread's id. */
	const struct schedule *last = &thread->polled.schedule;
	return schedule->cpu_ns < last->cpu_ns || schedule->waited_ns < last->waited_ns ? GONE
											: READ;
}

/* The scheduler gives one sum for the waits after wake-ups and after preemptions, so it is split
 * by their numbers. Each wait is counted when the thread leaves the CPU, but timed when it is back.
 */
static void sort_waits(struct thread *thread)
{
	struct poll_state *polled = &thread->polled;
	struct task_status status;
	if (!task_read_status(&thread->task, &status))
		return;
	int64_t sleeps = status.sleeps - polled->status.sleeps,
		preemptions = status.preemptions - polled->status.preemptions;
	polled->status = status;
	polled->sleepless_sortings =
		sleeps ? 0 : MIN(polled->sleepless_sortings + 1, SLEEPLESS_SORTINGS);
	if (polled->schedule.timeslices == polled->sorted_timeslices &&
	    (polled->open_sleeps || polled->open_preemptions) && sleeps + preemptions == 0)
		return;

	bool is_off_cpu = polled->schedule.timeslices <= status.sleeps + status.preemptions;
	bool is_preempted = is_off_cpu && status.state == 'R' && preemptions > 0;
	bool is_sleeping = is_off_cpu && !is_preempted && sleeps > 0;
	sleeps += polled->open_sleeps - is_sleeping;
	preemptions += polled->open_preemptions - is_preempted;
	polled->open_sleeps = !is_sleeping ? 0 : status.state == 'R' ? WEIGHT_OF_SEEN_WAIT : 1;
	polled->open_preemptions = is_preempted ? WEIGHT_OF_SEEN_WAIT : 0;

	int64_t waited_ns = MAX(0, polled->schedule.waited_ns - polled->sorted_wait_ns);
	int64_t after_waking_ns = sleeps > 0 ? (int64_t)((double)waited_ns * (double)sleeps /
							 (double)(sleeps + preemptions))
					     : 0;
	account_add_waits(&thread->account, after_waking_ns, waited_ns - after_waking_ns);
	polled->sorted_wait_ns = polled->schedule.waited_ns;
	polled->sorted_timeslices = polled->schedule.timeslices;
	if (waited_ns >= WAIT_WORTH_SORTING_NS && sleeps > 0)
		polled->close_polls = CLOSE_POLLS;
}

/* All of a thread's waits go to the stacks that compute until it has been seen asleep. */
static void take_waits_unsorted(struct thread *thread)
{
	struct poll_state *polled = &thread->polled;
	account_add_waits(&thread->account, 0,
			  MAX(0, polled->schedule.waited_ns - polled->sorted_wait_ns));
	polled->sorted_wait_ns = polled->schedule.waited_ns;
	polled->sorted_timeslices = polled->schedule.timeslices;
}

static void take_schedule(struct thread *thread, const struct schedule *schedule)
{
	struct poll_state *polled = &thread->polled;
	polled->schedule = *schedule;
	thread_take_cpu_clock(thread, schedule->cpu_ns);
	if (polled->sorted_wait_ns <
	    0) /* What came before was mostly the wait for its first turn. */
		polled->sorted_wait_ns = schedule->waited_ns;
	if (thread->client->has_wall && !polled->sleeps[0].stack) {
		take_waits_unsorted(thread);
		return;
	}
	bool is_close_poll = polled->close_polls > 0 && !polled->is_asleep;
	polled->close_polls -= is_close_poll;
	int64_t worth_ns = polled->sleepless_sortings == SLEEPLESS_SORTINGS && !polled->is_asleep
				   ? WAIT_WORTH_SORTING_WITHOUT_SLEEPS_NS
				   : WAIT_WORTH_SORTING_NS;
	if (thread->client->has_wall &&
	    (is_close_poll || schedule->waited_ns - polled->sorted_wait_ns >= worth_ns))
		sort_waits(thread);
}

static void add_sleep(struct thread *thread, int64_t count, int64_t time_ns)
{
	const struct sleep *sleep = &thread->polled.sleeps[0];
	AUTO_STACK struct stack *stack = steering_file_sleep(thread, sleep->stack);
	account_add(&thread->account, &(struct entry){ stack, sleep->state, count, time_ns, "" });
}

void poller_add_sleep(struct thread *thread, int64_t time_ns, int64_t count)
{
	if (thread->client->has_wall)
		add_sleep(thread, count, time_ns);
	thread->polled.asleep_ns += time_ns;
}

static void note_waking(struct poll_state *polled)
{
	polled->earlier_sleep_ns =
		MAX(polled->asleep_ns, polled->earlier_sleep_ns - polled->earlier_sleep_ns / 8);
	polled->asleep_ns = polled->backoff_ns = 0;
}

static void sleep_on(struct thread *thread, int64_t time_ns)
{
	struct poll_state *polled = &thread->polled;
	/* A thread that was stopped on its way out of a system call still shows that call. */
	if (polled->asleep_ns == 0 && task_is_stopped(&thread->task))
		polled->sleeps[0].state = STATE_STOPPED;
	/* The polls that a backed off round has left out would have seen the same. */
	int64_t period_ns = thread->client->period_ns;
	poller_add_sleep(thread, time_ns,
			 MAX(1, MIN((time_ns + period_ns / 2) / period_ns, 2 * BACKOFF_PERIODS)));
	int64_t backoff_ns =
		MIN(polled->asleep_ns / BACKOFF_DIVISOR,
		    MAX(MAX_BACKOFF_NS, (int64_t)threads_in_all() * BACKOFF_PER_THREAD_NS));
	bool is_worth_it = threads_in_all() > FEW_THREADS && backoff_ns > period_ns;
	polled->backoff_ns = is_worth_it ? backoff_ns : 0;
}

/* The thread has run at some time in the last `gap_ns`. Returns how much of that the present poll
 * stands for. */
static int64_t account_for_gap(struct thread *thread, const struct schedule *now, int64_t gap_ns,
			       int64_t skipped_ns)
{
	const struct poll_state *polled = &thread->polled;
	int64_t period_ns = thread->client->period_ns;
	int64_t active_ns = MAX(0, now->cpu_ns - polled->schedule.cpu_ns + now->waited_ns -
					   polled->schedule.waited_ns);
	if (gap_ns - skipped_ns > MAX(STALL_PERIODS * period_ns, SHORTEST_STALL_NS)) {
		AUTO_STACK struct stack *marker = stack_of_marker(MARKER_NOT_SAMPLED);
		int64_t missed_ns =
			polled->schedule.timeslices ? gap_ns - period_ns - active_ns : 0;
		if (missed_ns > 0) {
			account_add(&thread->account,
				    &(struct entry){ marker, STATE_BLOCKED, 0, missed_ns, "" });
			recording_note_lateness(thread->client->recording, missed_ns);
		}
		return period_ns;
	}
	int64_t half_ns = MAX(0, skipped_ns - active_ns) / 2;
	if (half_ns)
		add_sleep(thread, 0, half_ns);
	return gap_ns - skipped_ns + half_ns;
}

/* A remote sampler learns of a library a moment late. So a broken stack is tried again each time
 * that the sleep's length doubles, for a while. */
static bool deserves_second_walk(const struct thread *thread, int64_t gap_ns)
{
	const struct poll_state *polled = &thread->polled;
	const struct stack *stack = polled->sleeps[0].stack;
	return thread->client->is_resumed && polled->asleep_ns < SECOND_NS &&
	       ((polled->asleep_ns + gap_ns) ^ polled->asleep_ns) > polled->asleep_ns &&
	       stack->frames[stack->depth - 1] == marker_frame(MARKER_TRUNCATED);
}

static void read_name(struct thread *thread)
{
	char name[WIRE_NAME_SIZE];
	if (task_read_name(&thread->task, name))
		thread_set_name(thread, name);
}

bool poller_poll(struct thread *thread, int64_t weight_ns)
{
	struct poll_state *polled = &thread->polled;
	int64_t skipped_ns = polled->skipped_ns, gap_ns = skipped_ns + weight_ns;
	polled->skipped_ns = gap_ns < polled->backoff_ns ? gap_ns : 0;
	if (polled->skipped_ns)
		return true;

	struct schedule schedule;
	enum reading reading = read_schedule(thread, &schedule);
	if (reading != READ)
		return reading != GONE;
	if (polled->is_asleep && schedule.timeslices == polled->schedule.timeslices) {
		if (deserves_second_walk(thread, gap_ns))
			polled->is_asleep = sleep_read(thread, &schedule) == POLL_RESULT_ASLEEP;
		thread_take_cpu_clock(thread, schedule.cpu_ns);
		sleep_on(thread, gap_ns);
		return true;
	}

	weight_ns = account_for_gap(thread, &schedule, gap_ns, skipped_ns);
	note_waking(polled);
	steering_read_labels(thread);
	/* The stack first, as a nap may soon be over. The waits come before the new sleep is added,
	 * since they followed the one before it. */
	enum poll_result poll_result = sleep_read(thread, &schedule);
	polled->is_asleep = poll_result == POLL_RESULT_ASLEEP;
	take_schedule(thread, &schedule);
	if (thread->account.is_renamed_often && poll_result != POLL_RESULT_WOKE &&
	    (polled->is_asleep || !thread->tick_name[0]))
		read_name(thread);
	if (poll_result == POLL_RESULT_ASLEEP || poll_result == POLL_RESULT_WOKE) {
		add_sleep(thread, 1, weight_ns);
		poll_rate_note_activity(&thread->client->poll_rate);
	}
	return poll_result != POLL_RESULT_GONE;
}

static bool is_sampled_by_kernel_tick(const struct client *client)
{
	return client->engine == WIRE_ENGINE_TIMER || client->engine == WIRE_ENGINE_ITIMER;
}

bool poller_read_clocks(struct thread *thread)
{
	struct poll_state *polled = &thread->polled;
	struct schedule schedule;
	enum reading reading = read_schedule(thread, &schedule);
	if (reading != READ)
		return reading != GONE;
	read_name(thread);
	if (polled->is_asleep && schedule.timeslices == polled->schedule.timeslices)
		return true;
	if (!thread->client->has_wall && schedule.timeslices == polled->schedule.timeslices &&
	    schedule.cpu_ns == polled->schedule.cpu_ns)
		polled->asleep_ns += clock_ns(CLOCK_MONOTONIC) - thread->reconciled_ns;
	else
		note_waking(polled);
	polled->is_asleep = false;
	take_schedule(thread, &schedule);
	thread->account.is_starved = is_sampled_by_kernel_tick(thread->client) &&
				     waker_attend(&thread->starvation, &thread->task, &schedule,
						  thread->client->period_ns);
	if (thread->client->has_wall) {
		sort_waits(thread);
		thread->sleeps = polled->status.sleeps;
	}
	return true;
}

struct search {
	struct client *client;
	int64_t now_ns;
};

static void add_if_unknown(void *context, int tid)
{
	const struct search *search = context;
	struct client *client = search->client;
	uint32_t own_tid = is_in_inner_namespace(client) ? procfs_own_tid(client->procfs_pid, tid)
							 : (uint32_t)tid;
	if (!own_tid || thread_find(client, own_tid))
		return;
	struct thread *thread = thread_begin(client, own_tid, search->now_ns, -1);
	thread->task.tid = tid;
	read_name(thread);
}

void poller_find_threads(struct client *client, int64_t now_ns)
{
	if (client->procfs_pid &&
	    procfs_count_threads(client->procfs_pid) > HASH_COUNT(client->threads))
		procfs_list_threads(client->procfs_pid, add_if_unknown,
				    &(struct search){ client, now_ns });
}
