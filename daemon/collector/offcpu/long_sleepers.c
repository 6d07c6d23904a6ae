#include "daemon/collector/offcpu/long_sleepers.h"

#include "daemon/collector/offcpu/poller.h"

#include <utlist.h>

enum {
	CHECK_SHARE = 300, /* Of the time. */
	MAX_RESTLESS = 64, /* With more threads than this to read, a check is not worth trying. */
	OUTLASTS_FACTOR = 2,
};
#define LONGEST_INTERVAL_NS (250 * MILLISECOND_NS)
/* A resting client's ring and exit wait so long for each such client, and no longer than that. */
#define REST_PER_CLIENT_NS (200 * MICROSECOND_NS)
#define LONGEST_REST_NS (100 * MILLISECOND_NS)

static size_t sleeping_processes;

bool long_sleepers_are_all(const struct long_sleepers *long_sleepers)
{
	return long_sleepers->count && !long_sleepers->awake;
}

int64_t long_sleepers_rest_ns(void)
{
	return MIN((int64_t)sleeping_processes * REST_PER_CLIENT_NS, LONGEST_REST_NS);
}

void long_sleepers_add(struct thread *thread)
{
	struct long_sleepers *long_sleepers = &thread->client->long_sleepers;
	sleeping_processes -= long_sleepers_are_all(long_sleepers);
	DL_APPEND2(long_sleepers->awake, thread, previous_awake, next_awake);
}

void long_sleepers_remove(struct thread *thread)
{
	struct long_sleepers *long_sleepers = &thread->client->long_sleepers;
	long_sleepers_wake(thread);
	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is in the list by now.
	DL_DELETE2(long_sleepers->awake, thread, previous_awake, next_awake);
	sleeping_processes += long_sleepers_are_all(long_sleepers);
}

static int64_t shortest_interval_ns(const struct client *client)
{
	return MAX(MAX(2 * client->period_ns, long_sleepers_rest_ns()),
		   CHECK_SHARE * client->long_sleepers.duty_cycle.cost_ns);
}

/* A wake-up must be placed as well as polls would frame it. And since one has all threads polled, a
 * thread that wakes at regular times had better stay apart. */
static bool is_sound_asleep(const struct thread *thread)
{
	const struct poll_state *polled = &thread->polled;
	return polled->asleep_ns > OUTLASTS_FACTOR * polled->earlier_sleep_ns &&
	       polled->asleep_ns / BACKOFF_DIVISOR >= shortest_interval_ns(thread->client);
}

void long_sleepers_consider(struct thread *thread, int64_t now_ns)
{
	struct long_sleepers *long_sleepers = &thread->client->long_sleepers;
	struct poll_state *polled = &thread->polled;
	if (threads_in_all() <= FEW_THREADS || polled->skipped_ns || !is_sound_asleep(thread))
		return;
	long_sleepers->is_wanted = true;
	if (!long_sleepers->verified_ns)
		return;
	long_sleepers->count++;
	long_sleepers_remove(thread);
	long_sleepers->cpu_ns += polled->schedule.cpu_ns;
	long_sleepers->latest_sleep_ns =
		MAX(long_sleepers->latest_sleep_ns, now_ns - polled->asleep_ns);
	polled->unpolled_since_ns = now_ns;
}

void long_sleepers_wake(struct thread *thread)
{
	struct long_sleepers *long_sleepers = &thread->client->long_sleepers;
	struct poll_state *polled = &thread->polled;
	if (!polled->unpolled_since_ns)
		return;
	int64_t verified_ns = MAX(0, long_sleepers->verified_ns - polled->unpolled_since_ns);
	poller_add_sleep(thread, verified_ns, 1 + verified_ns / LONGEST_INTERVAL_NS);
	if (thread->client->has_wall)
		polled->skipped_ns =
			MAX(0, clock_ns(CLOCK_MONOTONIC) - polled->unpolled_since_ns - verified_ns);
	polled->unpolled_since_ns = 0;
	long_sleepers_add(thread);
	long_sleepers->count--;
	long_sleepers->cpu_ns -= polled->schedule.cpu_ns;
}

static void wake_all(struct client *client)
{
	for (struct thread *thread = client->threads; thread; thread = thread->hh.next)
		long_sleepers_wake(thread);
	client->long_sleepers.verified_ns = client->long_sleepers.latest_sleep_ns = 0;
}

/* -1 if there are too many to read. A sound sleeper's last reading will do: if it is out of date,
 * the check only fails. */
static int64_t add_up_threads(struct client *client)
{
	int64_t sum = client->long_sleepers.cpu_ns;
	size_t restless = 0;
	for (struct thread *thread = client->long_sleepers.awake; thread;
	     thread = thread->next_awake)
		restless += !is_sound_asleep(thread);
	if (restless > MAX_RESTLESS)
		return -1;
	for (struct thread *thread = client->long_sleepers.awake; thread;
	     thread = thread->next_awake) {
		struct schedule schedule = thread->polled.schedule;
		if (!is_sound_asleep(thread) && !thread->missed_ns && !thread->is_finished)
			task_read_schedule(&thread->task, &schedule);
		sum += schedule.cpu_ns;
	}
	return sum;
}

static void compare_clocks(struct client *client, int64_t now_ns, int64_t interval_ns)
{
	struct long_sleepers *long_sleepers = &client->long_sleepers;
	clockid_t clock;
	int64_t threads_ns = add_up_threads(client);
	int64_t process_ns =
		threads_ns >= 0 && client->pid && clock_getcpuclockid(client->pid, &clock) == 0
			? clock_ns(clock)
			: 0;
	if (process_ns && long_sleepers->verified_ns &&
	    process_ns - threads_ns == long_sleepers->residue_ns) {
		long_sleepers->verified_ns = now_ns;
	} else if (process_ns && add_up_threads(client) == threads_ns) {
		wake_all(client);
		long_sleepers->residue_ns = process_ns - threads_ns;
		long_sleepers->verified_ns = now_ns;
	} else if (!process_ns || now_ns - long_sleepers->verified_ns > 3 * interval_ns) {
		wake_all(client); /* Until then, a clock that moved between the readings is
				     forgiven. */
	}
}

bool long_sleepers_check(struct client *client, int64_t now_ns)
{
	struct long_sleepers *long_sleepers = &client->long_sleepers;
	if (!long_sleepers->count && !long_sleepers->is_wanted)
		return false;
	int64_t interval_ns = MAX(shortest_interval_ns(client),
				  MIN((now_ns - long_sleepers->latest_sleep_ns) / BACKOFF_DIVISOR,
				      LONGEST_INTERVAL_NS));
	if (now_ns - long_sleepers->duty_cycle.done_ns >= interval_ns) {
		long_sleepers->is_wanted = false;
		struct duty_cycle duty_cycle;
		duty_cycle_begin(&duty_cycle);
		compare_clocks(client, now_ns, interval_ns);
		duty_cycle_end(&duty_cycle);
		long_sleepers->duty_cycle = duty_cycle;
	}
	return long_sleepers_are_all(long_sleepers);
}
