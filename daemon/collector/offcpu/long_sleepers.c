#include "daemon/collector/offcpu/long_sleepers.h"

#include "daemon/collector/offcpu/poller.h"

enum {
	CHECK_SHARE = 300, /* Of the time. */
	MAX_RESTLESS = 64, /* With more threads than this to read, a check is not worth trying. */
	OUTLASTS_FACTOR = 2,
};

static int64_t shortest_interval_ns(const struct process *process)
{
	return MAX(MAX(2 * process->period_ns, awake_rest_ns()),
		   CHECK_SHARE * process->awake.checks.cost_ns);
}

/* A wake-up must be placed as well as polls would place it. And since one has all threads polled, a
 * thread that wakes at regular times had better stay apart. */
static bool is_sound_asleep(const struct thread *thread)
{
	const struct poll_state *polled = &thread->polled;
	return polled->asleep_ns > OUTLASTS_FACTOR * polled->earlier_sleep_ns &&
	       polled->asleep_ns / BACKOFF_DIVISOR >= shortest_interval_ns(thread->process);
}

void long_sleepers_consider(struct thread *thread, int64_t now_ns)
{
	struct awake_threads *awake = &thread->process->awake;
	struct poll_state *polled = &thread->polled;
	if (threads_in_all() <= FEW_THREADS || polled->skipped_ns || !is_sound_asleep(thread))
		return;
	awake->wants_check = true;
	if (!awake->verified_ns)
		return;
	awake_stop_polling(thread, now_ns);
	awake->latest_sleep_ns = MAX(awake->latest_sleep_ns, now_ns - polled->asleep_ns);
}

static void wake_all(struct process *process)
{
	for (struct thread *thread = process->threads; thread; thread = thread->hh.next)
		awake_resume_polling(thread);
	process->awake.verified_ns = process->awake.latest_sleep_ns = 0;
}

/* -1 if there are too many to read. A sound sleeper's last reading will do: if it is out of date,
 * the check only fails. */
static int64_t add_up_threads(struct process *process)
{
	int64_t sum = process->awake.unpolled_cpu_ns;
	size_t restless = 0;
	ARRAY_FOREACH(awake, process->awake.list)
		if (!is_sound_asleep(awake->thread) && ++restless > MAX_RESTLESS)
			return -1;
	ARRAY_FOREACH(awake, process->awake.list) {
		struct thread *thread = awake->thread;
		struct schedule schedule = thread->polled.schedule;
		if (!is_sound_asleep(thread) && thread->task.tid && !thread->missed_ns &&
		    !thread->is_finished)
			process->os->read_schedule(&thread->task, &schedule);
		sum += schedule.cpu_ns;
	}
	return sum;
}

static void compare_clocks(struct process *process, int64_t now_ns, int64_t interval_ns)
{
	struct awake_threads *awake = &process->awake;
	int64_t threads_ns = add_up_threads(process),
		process_ns = threads_ns >= 0 ? process->os->process_cpu_ns(process->pid) : 0;
	if (process_ns && awake->verified_ns && process_ns - threads_ns == awake->residue_ns) {
		awake->verified_ns = now_ns;
	} else if (process_ns && add_up_threads(process) == threads_ns) {
		wake_all(process);
		awake->residue_ns = process_ns - threads_ns;
		awake->verified_ns = now_ns;
	} else if (!process_ns || now_ns - awake->verified_ns > 3 * interval_ns) {
		/* Until then, a clock that moved between the readings is forgiven. */
		wake_all(process);
	}
}

void long_sleepers_check(struct process *process, int64_t now_ns)
{
	struct awake_threads *awake = &process->awake;
	if (!awake->unpolled && !awake->wants_check)
		return;
	int64_t interval_ns = MAX(
		shortest_interval_ns(process),
		MIN((now_ns - awake->latest_sleep_ns) / BACKOFF_DIVISOR, LONGEST_UNVERIFIED_NS));
	if (now_ns - awake->checks.done_ns < interval_ns)
		return;
	awake->wants_check = false;
	int64_t before_ns = process->os->own_cpu_ns();
	compare_clocks(process, now_ns, interval_ns);
	awake->checks = (struct duty_cycle){ .done_ns = process->os->now_ns(),
					     .cost_ns = process->os->own_cpu_ns() - before_ns };
}
