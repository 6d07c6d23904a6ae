#include "daemon/collector/offcpu/run_queue.h"

enum {
	/* Once a thread both sleeps and waits for a CPU, so many polls try to catch it waiting. A
	 * wait that is caught is likely to be far longer than the others. */
	CLOSE_POLLS = 32,
	WEIGHT_OF_SEEN_WAIT = 50,
	/* After so many sortings in a row without a sleep, there is probably nothing to sort. */
	SLEEPLESS_SORTINGS = 2,
	PART_WORTH_SORTING = 4,
};
#define WAIT_WORTH_SORTING_NS (300 * MICROSECOND_NS) /* Sorting costs a read of `status`. */
#define WAIT_WORTH_SORTING_WITHOUT_SLEEPS_NS (3 * MILLISECOND_NS)
#define LONGEST_PLAIN_REST_NS (20 * MILLISECOND_NS)
#define REMEMBERED_LIFE_NS (10.0 * SECOND_NS) /* For each thread of a stratum. */

static void add_waits(struct thread *thread, int64_t after_waking_ns, int64_t preempted_ns)
{
	struct poll_state *polled = &thread->polled;
	account_add_waits(&thread->account, after_waking_ns, preempted_ns);
	polled->sorted_wait_ns = polled->schedule.waited_ns;
	polled->sorted_timeslices = polled->schedule.timeslices;
	if (awake_stratum(thread))
		awake_stratum(thread)->preempted_ns += (double)preempted_ns;
}

/* The scheduler gives one sum for the waits after wake-ups and after preemptions, so it is split
 * by their numbers. Each wait is counted when the thread leaves the CPU, but timed when it is back.
 */
void run_queue_sort_waits(struct thread *thread)
{
	struct poll_state *polled = &thread->polled;
	struct task_status status;
	if (!thread->process->os->read_status(&thread->task, &status))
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
	add_waits(thread, after_waking_ns, waited_ns - after_waking_ns);
	if (waited_ns >= WAIT_WORTH_SORTING_NS && sleeps > 0 && !thread_spacing_ns(thread))
		polled->close_polls = CLOSE_POLLS;
}

/* Reading `status` costs as much as the rest of a poll. Under the budget, that is better spent on
 * more polls, unless the waits are a good part of the time. */
static int64_t worth_sorting_ns(const struct thread *thread)
{
	const struct poll_state *polled = &thread->polled;
	int64_t least_ns = polled->sleepless_sortings == SLEEPLESS_SORTINGS && !polled->is_asleep
				   ? WAIT_WORTH_SORTING_WITHOUT_SLEEPS_NS
				   : WAIT_WORTH_SORTING_NS;
	return MAX(least_ns, thread_spacing_ns(thread) / PART_WORTH_SORTING);
}

static void note_watched(struct thread *thread)
{
	struct stratum *stratum = awake_stratum(thread);
	int64_t now_ns = thread->process->os->now_ns();
	if (stratum) {
		stratum->watched_ns += (double)MAX(0, now_ns - thread->polled.scheduled_ns);
		double remembered_ns = (double)stratum->count * REMEMBERED_LIFE_NS,
		       kept = stratum->watched_ns > remembered_ns
				      ? remembered_ns / stratum->watched_ns
				      : 1;
		stratum->watched_ns *= kept;
		stratum->preempted_ns *= kept;
	}
	thread->polled.scheduled_ns = now_ns;
}

void run_queue_take_schedule(struct thread *thread, const struct schedule *schedule)
{
	struct poll_state *polled = &thread->polled;
	polled->schedule = *schedule;
	thread_take_cpu_clock(thread, schedule->cpu_ns);
	note_watched(thread);
	/* What came before was mostly the wait for its first turn, unless that is long ago. */
	bool is_thinned = thread_is_thinned(thread);
	if (polled->sorted_wait_ns < 0)
		polled->sorted_wait_ns =
			is_thinned && !thread->process->is_resumed ? 0 : schedule->waited_ns;
	if (!thread->process->has_wall)
		return;
	/* All of a thread's waits go to the stacks that compute until it has been seen asleep. */
	if (!polled->sleeps[0].stack) {
		add_waits(thread, 0, MAX(0, schedule->waited_ns - polled->sorted_wait_ns));
		return;
	}
	bool is_close_poll = polled->close_polls > 0 && !polled->is_asleep;
	polled->close_polls -= is_close_poll;
	if (is_close_poll ||
	    schedule->waited_ns - polled->sorted_wait_ns >= worth_sorting_ns(thread))
		run_queue_sort_waits(thread);
}

void run_queue_estimate_rest(struct thread *thread, int64_t end_ns)
{
	const struct stratum *stratum = awake_stratum(thread);
	int64_t rest_ns = end_ns - thread->polled.scheduled_ns;
	if (!thread->process->has_wall || thread->polled.backoff_ns || !stratum ||
	    stratum->watched_ns <= 0 || rest_ns <= LONGEST_PLAIN_REST_NS ||
	    thread->process->poll_rate.widest_ns <= LONGEST_PLAIN_REST_NS)
		return;
	double share = MIN(stratum->preempted_ns / stratum->watched_ns, 1);
	account_add_waits(&thread->account, 0, (int64_t)(share * (double)rest_ns));
}
