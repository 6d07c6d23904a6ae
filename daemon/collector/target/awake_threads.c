#include "daemon/collector/target/awake_threads.h"

#include "daemon/collector/target/labels.h"
#include "daemon/collector/target/thread.h"

#include <utlist.h>

/* A sleeping process's ring and exit wait so long for each such process, and no longer than that.
 */
#define REST_PER_PROCESS_NS (200 * MICROSECOND_NS)
#define LONGEST_REST_NS (100 * MILLISECOND_NS)

static size_t sleeping_processes;

int64_t awake_rest_ns(void)
{
	return MIN((int64_t)sleeping_processes * REST_PER_PROCESS_NS, LONGEST_REST_NS);
}

void awake_add(struct thread *thread)
{
	struct awake_threads *awake = &thread->process->awake;
	sleeping_processes -= awake_has_none(awake);
	DL_APPEND2(awake->first, thread, previous_awake, next_awake);
}

void awake_remove(struct thread *thread)
{
	struct awake_threads *awake = &thread->process->awake;
	awake_resume_polling(thread);
	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is in the list by now.
	DL_DELETE2(awake->first, thread, previous_awake, next_awake);
	sleeping_processes += awake_has_none(awake);
}

void awake_stop_polling(struct thread *thread, int64_t now_ns)
{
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
	entry.flags = flags;
	entry.is_paused = process->is_paused;
	entry.labels = process->is_paused ? NULL : labels_of_sleep(process, thread->tid);
	entry.tags = thread->polled.wait.tags;
	entry.wait = thread->polled.wait.serial;
	entry.waker = thread->polled.wait.waker;
	account_add(&thread->account, entry);
}
