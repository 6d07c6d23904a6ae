#include "daemon/collector/offcpu/round.h"

#include "daemon/collector/offcpu/long_sleepers.h"
#include "daemon/collector/offcpu/lot.h"
#include "daemon/collector/offcpu/poller.h"
#include "daemon/collector/offcpu/run_queue.h"
#include "daemon/collector/waits/waits.h"

#include <stdlib.h>

/* A thinned thread is reconciled after so many polls, and the usual gap is a mean of so many. */
enum { POLLS_PER_RECONCILIATION = 8, GAPS_AVERAGED = 8 };
#define RECONCILE_INTERVAL_NS (100 * MILLISECOND_NS)
#define SEARCH_INTERVAL_NS (100 * MILLISECOND_NS)

/* A period longer than the round is served every so many rounds, from a random one on. */
static int64_t weigh_round(struct process *process, int64_t round_ns, int64_t elapsed_ns)
{
	int *to_skip = &process->poll_rate.rounds_to_skip;
	int stride = (int)MAX(1, (process->period_ns + round_ns / 2) / round_ns);
	if (*to_skip < 0)
		*to_skip = (int)(random() % stride);
	if ((*to_skip)-- > 0)
		return 0;
	*to_skip = stride - 1;
	return elapsed_ns + (stride - 1) * round_ns;
}

static int64_t reconcile_interval_ns(const struct thread *thread)
{
	int polls = thread->process->has_wall ? POLLS_PER_RECONCILIATION : 0;
	return MAX(RECONCILE_INTERVAL_NS, polls * thread->polled.spacing_ns);
}

/* False if the thread has gone. */
static bool attend_thread(struct thread *thread, int64_t now_ns, int64_t weight_ns)
{
	const struct poll_state *polled = &thread->polled;
	if (thread->process->has_wall) {
		if (!poller_poll(thread, weight_ns))
			return false;
		if (!polled->skipped_ns)
			lot_note_poll(thread, now_ns);
	}
	if (polled->backoff_ns) {
		long_sleepers_consider(thread, now_ns);
		return true;
	}
	if (now_ns - thread->reconciled_ns < reconcile_interval_ns(thread))
		return true;
	if (!poller_read_clocks(thread))
		return false;
	thread_reconcile(thread, thread->process->os->now_ns(), RECONCILE_ROUTINE);
	if (!thread->process->has_wall)
		long_sleepers_consider(thread, now_ns);
	return true;
}

static void visit(const struct os_reader *os, const drawn_list *list, int64_t now_ns)
{
	if (!list->count)
		return;
	int64_t before_ns = os->own_cpu_ns();
	ARRAY_FOREACH(drawn, *list) {
		struct thread *thread = drawn->thread;
		if (thread->missed_ns && !thread->stack_top &&
		    now_ns - thread->missed_ns >= LATE_RECORDS_NS)
			thread_end(thread, thread->missed_ns);
		else if (!thread->missed_ns && !thread->is_finished &&
			 !attend_thread(thread, now_ns, drawn->weight_ns))
			thread->missed_ns = now_ns;
	}
	strata_note_cost(os->own_cpu_ns() - before_ns, list->count);
}

void round_poll(struct process *process, int64_t now_ns, int64_t round_ns, int64_t elapsed_ns)
{
	struct poll_rate *rate = &process->poll_rate;
	rate->round_ns = round_ns;
	waits_tend_process(process, now_ns);
	long_sleepers_check(process, now_ns);
	if (awake_has_none(&process->awake))
		return;
	if (now_ns - rate->searched_ns >=
	    MAX(SEARCH_INTERVAL_NS, MIN(rate->narrowest_ns, SECOND_NS))) {
		rate->searched_ns = now_ns;
		poller_find_threads(process, now_ns);
	}

	int64_t weight_ns =
		process->has_wall ? weigh_round(process, round_ns, elapsed_ns) : elapsed_ns;
	if (weight_ns <= 0)
		return;
	rate->clock_ns += weight_ns;
	visit(process->os, lot_draw(process, weight_ns), now_ns);
	rate->usual_gap_ns += (weight_ns - rate->usual_gap_ns) / GAPS_AVERAGED;
}

/* A long sleeper is polled seldom, so it is owed the time since. */
static void catch_up(struct thread *thread)
{
	awake_resume_polling(thread);
	thread->polled.backoff_ns = 0;
	if (thread->polled.skipped_ns)
		poller_poll(thread, 0);
}

/* However large the crowd, a file shows where each of its living threads waits. */
static void poll_if_passed_over(struct thread *thread)
{
	if (thread->process->has_wall && !thread->polled.job && !thread->missed_ns &&
	    thread_spacing_ns(thread) > thread->process->period_ns &&
	    poller_poll(thread, thread->process->period_ns))
		lot_note_poll(thread, thread->process->os->now_ns());
}

void round_finish_thread(struct thread *thread, int64_t time_ns)
{
	if (thread->is_finished)
		return;
	awake_resume_polling(thread);
	poller_finish(thread, time_ns);
	waits_finish(thread);
	run_queue_estimate_rest(thread, time_ns);
}

void round_reconcile(struct process *process, int64_t now_ns, bool is_alive,
		     enum reconcile_reason reason)
{
	for (struct thread *thread = process->threads; thread; thread = thread->hh.next) {
		/* To read them all would take more than their polls may. */
		if (reason == RECONCILE_ROUTINE &&
		    thread_spacing_ns(thread) > RECONCILE_INTERVAL_NS)
			continue;
		if (is_alive && !process->exec.time_ns && !thread->is_finished) {
			catch_up(thread);
			if (reason != RECONCILE_ROUTINE)
				poll_if_passed_over(thread);
			poller_read_clocks(thread);
		}
		int64_t time_ns = thread->missed_ns ?: process->exec.time_ns ?: now_ns;
		if (reason == RECONCILE_FINAL)
			round_finish_thread(thread, time_ns);
		thread_reconcile(thread, time_ns, reason);
	}
}

void round_set_paused(struct process *process, bool is_paused)
{
	if (process->is_paused == is_paused)
		return;
	for (struct thread *thread = process->threads; thread; thread = thread->hh.next)
		if (!thread->is_finished)
			catch_up(thread);
	process->is_paused = is_paused;
}

void round_read_pause(struct process *process)
{
	uint32_t is_paused;
	if (process->pause_address && process->has_wall &&
	    process_read(process, process->pause_address, &is_paused, sizeof is_paused))
		round_set_paused(process, is_paused);
}
