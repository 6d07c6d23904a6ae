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

static size_t dormant_clients;

bool dormancy_is_total(const struct dormancy *dormancy)
{
	return dormancy->count && !dormancy->awake;
}

int64_t dormancy_rest_ns(void)
{
	return MIN((int64_t)dormant_clients * REST_PER_CLIENT_NS, LONGEST_REST_NS);
}

void dormancy_add(struct thread *thread)
{
	struct dormancy *dormancy = &thread->client->dormancy;
	dormant_clients -= dormancy_is_total(dormancy);
	DL_APPEND2(dormancy->awake, thread, previous_awake, next_awake);
}

void dormancy_remove(struct thread *thread)
{
	struct dormancy *dormancy = &thread->client->dormancy;
	dormancy_wake(thread);
	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is in the list by now.
	DL_DELETE2(dormancy->awake, thread, previous_awake, next_awake);
	dormant_clients += dormancy_is_total(dormancy);
}

static int64_t shortest_interval_ns(const struct client *client)
{
	return MAX(MAX(2 * client->period_ns, dormancy_rest_ns()),
		   CHECK_SHARE * client->dormancy.pace.cost_ns);
}

/* A wake-up must be placed as well as looks would place it. And since one has all threads looked
 * at, a thread that wakes at regular times had better stay apart. */
static bool is_sound_asleep(const struct thread *thread)
{
	const struct observation *seen = &thread->seen;
	return seen->asleep_ns > OUTLASTS_FACTOR * seen->earlier_sleep_ns &&
	       seen->asleep_ns / PATIENCE_DIVISOR >= shortest_interval_ns(thread->client);
}

void dormancy_consider(struct thread *thread, int64_t now_ns)
{
	struct dormancy *dormancy = &thread->client->dormancy;
	struct observation *seen = &thread->seen;
	if (threads_in_all() <= FEW_THREADS || seen->unobserved_ns || !is_sound_asleep(thread))
		return;
	dormancy->is_wanted = true;
	if (!dormancy->vouched_ns)
		return;
	dormancy->count++;
	dormancy_remove(thread);
	dormancy->cpu_ns += seen->schedule.cpu_ns;
	dormancy->latest_sleep_ns = MAX(dormancy->latest_sleep_ns, now_ns - seen->asleep_ns);
	seen->dormant_since_ns = now_ns;
}

void dormancy_wake(struct thread *thread)
{
	struct dormancy *dormancy = &thread->client->dormancy;
	struct observation *seen = &thread->seen;
	if (!seen->dormant_since_ns)
		return;
	int64_t vouched_ns = MAX(0, dormancy->vouched_ns - seen->dormant_since_ns);
	observer_add_sleep(thread, vouched_ns, 1 + vouched_ns / LONGEST_INTERVAL_NS);
	if (thread->client->has_wall)
		seen->unobserved_ns =
			MAX(0, clock_ns(CLOCK_MONOTONIC) - seen->dormant_since_ns - vouched_ns);
	seen->dormant_since_ns = 0;
	dormancy_add(thread);
	dormancy->count--;
	dormancy->cpu_ns -= seen->schedule.cpu_ns;
}

static void wake_all(struct client *client)
{
	for (struct thread *thread = client->threads; thread; thread = thread->hh.next)
		dormancy_wake(thread);
	client->dormancy.vouched_ns = client->dormancy.latest_sleep_ns = 0;
}

/* -1 if there are too many to read. A sound sleeper's last reading will do: if it is out of date,
 * the check only fails. */
static int64_t add_up_threads(struct client *client)
{
	int64_t sum = client->dormancy.cpu_ns;
	size_t restless = 0;
	for (struct thread *thread = client->dormancy.awake; thread; thread = thread->next_awake)
		restless += !is_sound_asleep(thread);
	if (restless > MAX_RESTLESS)
		return -1;
	for (struct thread *thread = client->dormancy.awake; thread; thread = thread->next_awake) {
		struct schedule schedule = thread->seen.schedule;
		if (!is_sound_asleep(thread) && !thread->missed_ns && !thread->is_finished)
			task_read_schedule(&thread->task, &schedule);
		sum += schedule.cpu_ns;
	}
	return sum;
}

static void compare_clocks(struct client *client, int64_t now_ns, int64_t interval_ns)
{
	struct dormancy *dormancy = &client->dormancy;
	clockid_t clock;
	int64_t threads_ns = add_up_threads(client);
	int64_t process_ns =
		threads_ns >= 0 && client->pid && clock_getcpuclockid(client->pid, &clock) == 0
			? clock_ns(clock)
			: 0;
	if (process_ns && dormancy->vouched_ns && process_ns - threads_ns == dormancy->residue_ns) {
		dormancy->vouched_ns = now_ns;
	} else if (process_ns && add_up_threads(client) == threads_ns) {
		wake_all(client);
		dormancy->residue_ns = process_ns - threads_ns;
		dormancy->vouched_ns = now_ns;
	} else if (!process_ns || now_ns - dormancy->vouched_ns > 3 * interval_ns) {
		wake_all(client); /* Until then, a clock that moved between the readings is
				     forgiven. */
	}
}

bool dormancy_check(struct client *client, int64_t now_ns)
{
	struct dormancy *dormancy = &client->dormancy;
	if (!dormancy->count && !dormancy->is_wanted)
		return false;
	int64_t interval_ns = MAX(
		shortest_interval_ns(client),
		MIN((now_ns - dormancy->latest_sleep_ns) / PATIENCE_DIVISOR, LONGEST_INTERVAL_NS));
	if (now_ns - dormancy->pace.done_ns >= interval_ns) {
		dormancy->is_wanted = false;
		struct pace pace;
		pace_begin(&pace);
		compare_clocks(client, now_ns, interval_ns);
		pace_end(&pace);
		dormancy->pace = pace;
	}
	return dormancy_is_total(dormancy);
}
