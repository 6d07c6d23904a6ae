#include "daemon/collector/target/awake_threads.h"

#include "common/cleanup.h"
#include "daemon/collector/target/labels.h"
#include "daemon/collector/target/thread.h"

#include <math.h>

/* A sleeping process's ring and exit wait so long for each such process, and no longer than that.
 */
#define REST_PER_PROCESS_NS (200 * MICROSECOND_NS)
#define LONGEST_REST_NS (100 * MILLISECOND_NS)

enum { EARLY_POLLS = 3 };

static size_t sleeping_processes;

int64_t awake_rest_ns(void)
{
	return MIN((int64_t)sleeping_processes * REST_PER_PROCESS_NS, LONGEST_REST_NS);
}

/* The golden ratio spreads threads that come together evenly, so that each round polls its due part
 * of them, and not a number that is left to chance.
 *
 * A newcomer's first poll moves it to another stratum. So its wait for that must be one without
 * memory, or the two strata would not cover its time exactly once between them. */
double awake_first_phase(const struct thread *thread)
{
	static double places[2];
	double *place = &places[!thread->polled.job];
	*place = *place > 0 ? fmod(*place + (sqrt(5) - 1) / 2, 1) : drand48();
	return thread->polled.job ? *place : -log1p(-*place);
}

void awake_add(struct thread *thread)
{
	struct awake_threads *awake = &thread->process->awake;
	sleeping_processes -= awake_has_none(awake);
	thread->awake_index = awake->list.count;
	ARRAY_PUSH(awake->list, (struct awake_thread){ thread, stratum_join(thread->stratum_key),
						       awake_first_phase(thread),
						       thread->polled.job ? 0 : EARLY_POLLS });
}

void awake_remove(struct thread *thread)
{
	struct awake_threads *awake = &thread->process->awake;
	awake_resume_polling(thread);
	struct awake_thread *place = &awake->list.items[thread->awake_index];
	stratum_leave(place->stratum);
	*place = awake->list.items[--awake->list.count];
	place->thread->awake_index = thread->awake_index;
	if (!awake->list.count) {
		free(TAKE(awake->list.items));
		awake->list.capacity = 0;
	}
	sleeping_processes += awake_has_none(awake);
}

struct stratum *awake_stratum(const struct thread *thread)
{
	return thread->polled.unpolled_since_ns
		       ? NULL
		       : thread->process->awake.list.items[thread->awake_index].stratum;
}

void awake_move(struct thread *thread, uint64_t stratum_key)
{
	if (stratum_key == thread->stratum_key)
		return;
	thread->stratum_key = stratum_key;
	if (!awake_stratum(thread))
		return;
	struct awake_thread *place = &thread->process->awake.list.items[thread->awake_index];
	stratum_leave(place->stratum);
	place->stratum = stratum_join(stratum_key);
}

void thread_take_back_lead(struct thread *thread)
{
	account_shorten_sleep(&thread->account, thread->polled.ahead_ns);
	thread->polled.ahead_ns = 0;
}

void awake_stop_polling(struct thread *thread, int64_t now_ns)
{
	thread_take_back_lead(thread);
	struct awake_threads *awake = &thread->process->awake;
	awake->unpolled++;
	awake_remove(thread);
	awake->unpolled_cpu_ns += thread->polled.schedule.cpu_ns;
	thread->polled.unpolled_since_ns = now_ns;
}

void awake_resume_polling(struct thread *thread)
{
	struct process *process = thread->process;
	struct poll_state *polled = &thread->polled;
	if (!polled->unpolled_since_ns)
		return;
	int64_t verified_ns = MAX(0, process->awake.verified_ns - polled->unpolled_since_ns);
	polled->asleep_ns += verified_ns;
	if (process->has_wall) {
		thread_add_sleep(thread, 1 + verified_ns / LONGEST_UNVERIFIED_NS, verified_ns,
				 moment(polled->unpolled_since_ns + verified_ns), SLICE_SAME_WAIT);
		polled->skipped_ns =
			MAX(0, process->os->now_ns() - polled->unpolled_since_ns - verified_ns);
		polled->clock_ns = process->poll_rate.clock_ns - polled->skipped_ns;
	}
	polled->unpolled_since_ns = 0;
	awake_add(thread);
	process->awake.unpolled--;
	process->awake.unpolled_cpu_ns -= polled->schedule.cpu_ns;
}

void thread_add_sleep(struct thread *thread, int64_t count, int64_t time_ns, struct interval end,
		      uint32_t flags)
{
	const struct process *process = thread->process;
	const struct sleep *sleep = &thread->polled.sleeps[0];
	struct entry entry = entry_of(process->is_paused ? NULL : sleep->stack, sleep->state, count,
				      time_ns, end);
	thread->polled.seen_ns = end.end_ns;
	entry.flags = flags;
	entry.is_paused = process->is_paused;
	entry.labels = process->is_paused ? NULL : labels_of_sleep(process, thread->tid);
	entry.tags = thread->polled.wait.tags;
	entry.wait = thread->polled.wait.serial;
	entry.waker = thread->polled.wait.waker;
	account_add(&thread->account, entry);
}
