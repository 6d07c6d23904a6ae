#include "daemon/collector/offcpu/run_queue.h"

enum {
	/* Once a thread both sleeps and waits for a CPU, so many polls try to catch it waiting. A
	 * wait that is caught is likely to be far longer than the others. */
	CLOSE_POLLS = 32,
	WEIGHT_OF_SEEN_WAIT = 50,
	/* After so many sortings in a row without a sleep, there is probably nothing to sort. */
	SLEEPLESS_SORTINGS = 2,
};
#define WAIT_WORTH_SORTING_NS (300 * MICROSECOND_NS) /* Sorting costs a read of `status`. */
#define WAIT_WORTH_SORTING_WITHOUT_SLEEPS_NS (3 * MILLISECOND_NS)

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

void run_queue_take_schedule(struct thread *thread, const struct schedule *schedule)
{
	struct poll_state *polled = &thread->polled;
	polled->schedule = *schedule;
	thread_take_cpu_clock(thread, schedule->cpu_ns);
	/* What came before was mostly the wait for its first turn. */
	if (polled->sorted_wait_ns < 0)
		polled->sorted_wait_ns = schedule->waited_ns;
	if (thread->process->has_wall && !polled->sleeps[0].stack) {
		take_waits_unsorted(thread);
		return;
	}
	bool is_close_poll = polled->close_polls > 0 && !polled->is_asleep;
	polled->close_polls -= is_close_poll;
	int64_t worth_ns = polled->sleepless_sortings == SLEEPLESS_SORTINGS && !polled->is_asleep
				   ? WAIT_WORTH_SORTING_WITHOUT_SLEEPS_NS
				   : WAIT_WORTH_SORTING_NS;
	if (thread->process->has_wall &&
	    (is_close_poll || schedule->waited_ns - polled->sorted_wait_ns >= worth_ns))
		run_queue_sort_waits(thread);
}
