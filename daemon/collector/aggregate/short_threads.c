#include "daemon/collector/aggregate/short_threads.h"

#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/state.h"

#include <math.h>

/* More time than this per nominal weight, with so many periods for chance, is not due to chance or
 * load: some of the threads could not be sampled. */
enum { MAX_SCALE = 4, CHANCE_PERIODS = 8, ENOUGH_SLEEPS = 16, SCARCE_PART = 20 };

struct thread_group {
	char *kind;
	struct row *samples;
	struct short_thread_time time;
	int64_t period_ns;
	struct row_key latest; /* Takes the time that no sample stands for. */
	UT_hash_handle hh;
};

static struct thread_group *group_for(struct thread_group **groups, const struct row_key *key)
{
	bool is_first_thread = key->tid == (uint32_t)key->origin->pid;
	AUTO_FREE char *kind = xasprintf("%d%s", is_first_thread, key->origin->program);
	struct thread_group *group;
	HASH_FIND_STR(*groups, kind, group);
	if (!group) {
		group = xcalloc(1, sizeof *group);
		group->kind = TAKE(kind);
		HASH_ADD_KEYPTR(hh, *groups, group->kind, strlen(group->kind), group);
	}
	origin_hold(key->origin);
	origin_release(group->latest.origin);
	group->latest = *key;
	group->latest.labels = NULL;
	group->latest.tags = (struct wait_tags){ 0 };
	return group;
}

void short_threads_add_sample(struct thread_group **groups, const struct row_key *key,
			      int64_t count, int64_t time_ns, struct interval when)
{
	rows_add(&group_for(groups, key)->samples, key, time_values(key->state, count, time_ns),
		 when);
}

static void add_off_cpu(struct off_cpu *sum, struct off_cpu added)
{
	sum->time_ns = add_saturating(sum->time_ns, added.time_ns);
	sum->sleeps = add_saturating(sum->sleeps, added.sleeps);
	sum->preemptions = add_saturating(sum->preemptions, added.preemptions);
}

void short_threads_add_time(struct thread_group **groups, const struct row_key *key,
			    struct short_thread_time time, int64_t period_ns)
{
	struct thread_group *group = group_for(groups, key);
	group->time.when = interval_hull(group->time.when, time.when);
	group->time.start_up_ns = add_saturating(group->time.start_up_ns, time.start_up_ns);
	group->time.cpu_ns = add_saturating(group->time.cpu_ns, time.cpu_ns);
	group->time.runnable_ns = add_saturating(group->time.runnable_ns, time.runnable_ns);
	group->time.blocked_ns = add_saturating(group->time.blocked_ns, time.blocked_ns);
	group->time.poll_ns = MAX(group->time.poll_ns, time.poll_ns);
	add_off_cpu(&group->time.plain, time.plain);
	add_off_cpu(&group->time.mixed, time.mixed);
	group->period_ns = MAX(group->period_ns, period_ns);
}

static void add_marker(const struct thread_group *group, const char *name, int state,
		       int64_t time_ns, struct row **rows)
{
	AUTO_STACK struct stack *marker = stack_of_marker(name);
	struct row_key key = group->latest;
	key.stack = marker;
	key.state = state;
	rows_add(rows, &key, time_values(state, 0, time_ns), group->time.when);
}

static int64_t nominal_ns(const struct thread_group *group, bool on_cpu)
{
	int64_t sum_ns = 0;
	for (const struct row *row = group->samples; row; row = row->hh.next)
		if (state_uses_cpu(row->key.state) == on_cpu)
			sum_ns = add_saturating(sum_ns, row->values.of[TIME_WALL]);
	return sum_ns;
}

/* Over the stacks that computed, or over those that slept. */
static void spread(const struct thread_group *group, bool on_cpu, int state, int64_t time_ns,
		   struct row **rows)
{
	int64_t weight_left = nominal_ns(group, on_cpu);
	int64_t spacing_ns = MAX(group->period_ns, on_cpu ? 0 : group->time.poll_ns);
	bool is_explained = state == STATE_RUNNABLE ||
			    time_ns / MAX_SCALE - CHANCE_PERIODS * spacing_ns <= weight_left;
	int64_t time_left = !weight_left ? 0 : is_explained ? time_ns : weight_left;

	add_marker(group, MARKER_NOT_SAMPLED, state, time_ns - time_left, rows);
	for (const struct row *row = group->samples; row; row = row->hh.next) {
		if (state_uses_cpu(row->key.state) != on_cpu)
			continue;
		struct row_key key = row->key;
		if (state == STATE_RUNNABLE) {
			key.state = state;
			key.tags.awaited = NULL;
		}
		int64_t count = state == STATE_RUNNABLE ? 0 : row->values.of[VALUE_COUNT],
			share = take_share(&time_left, &weight_left, row->values.of[TIME_WALL]);
		if (key.stack)
			rows_add(rows, &key, time_values(key.state, count, share), row->extent);
	}
}

/* What polls did not find asleep, split by the numbers of sleeps and preemptions. */
static double slept_by_numbers_ns(const struct thread_group *group)
{
	const struct short_thread_time *time = &group->time;
	double sleeps = (double)time->mixed.sleeps, preemptions = (double)time->mixed.preemptions,
	       asleep_ns = (double)nominal_ns(group, false) * sleeps /
			   (sleeps + (double)time->plain.sleeps);
	return (double)time->mixed.time_ns - fmax((double)time->mixed.time_ns - asleep_ns, 0) *
						     preemptions / (preemptions + sleeps);
}

/* How long the preempted threads slept is estimated twice, and load makes both come out high: those
 * that were not preempted wait longer after waking, and polls get a CPU when a thread sleeps. */
static void split_off_cpu(struct thread_group *group)
{
	struct short_thread_time *time = &group->time;
	double slept_ns = time->mixed.sleeps >= ENOUGH_SLEEPS ? slept_by_numbers_ns(group)
							      : (double)time->mixed.time_ns;
	if (time->plain.sleeps >= ENOUGH_SLEEPS)
		slept_ns = MIN(slept_ns, (double)time->plain.time_ns / (double)time->plain.sleeps *
						 (double)time->mixed.sleeps);
	int64_t preempted_ns =
		MAX(0, time->mixed.time_ns - (int64_t)MIN(slept_ns, (double)(INT64_MAX / 2)));
	time->runnable_ns = add_saturating(time->runnable_ns, preempted_ns);
	time->blocked_ns = add_saturating(add_saturating(time->blocked_ns, time->plain.time_ns),
					  time->mixed.time_ns - preempted_ns);
}

/* No clock of a brief thread tells its sleep from the wait for a CPU that follows. Where CPUs are
 * scarce, that wait is the part which polls did not find asleep. */
static int64_t woken_ns(const struct thread_group *group)
{
	const struct short_thread_time *time = &group->time;
	int64_t asleep_ns = nominal_ns(group, false);
	return time->runnable_ns > time->blocked_ns / SCARCE_PART &&
			       time->blocked_ns / MAX_SCALE <= asleep_ns
		       ? MAX(time->blocked_ns - asleep_ns, 0)
		       : 0;
}

static void free_group(struct thread_group *group)
{
	rows_free(&group->samples);
	origin_release(group->latest.origin);
	free(group->kind);
	free(group);
}

static bool is_ripe(const struct thread_group *group, int64_t least_samples)
{
	const struct short_thread_time *time = &group->time;
	int64_t longest_ns =
		MAX(MAX(time->cpu_ns, time->start_up_ns),
		    MAX(time->blocked_ns, MAX(time->plain.time_ns, time->mixed.time_ns)));
	return longest_ns >= least_samples * MAX(group->period_ns, time->poll_ns);
}

void short_threads_reconcile(struct thread_group **groups, struct row **rows, int64_t least_samples)
{
	struct thread_group *group, *next;
	HASH_ITER(hh, *groups, group, next) {
		if (!is_ripe(group, least_samples))
			continue;
		split_off_cpu(group);
		add_marker(group, MARKER_START_UP, STATE_COMPUTING, group->time.start_up_ns, rows);
		int64_t woken = woken_ns(group);
		spread(group, true, STATE_COMPUTING, group->time.cpu_ns, rows);
		spread(group, true, STATE_RUNNABLE, group->time.runnable_ns, rows);
		spread(group, false, STATE_BLOCKED, group->time.blocked_ns - woken, rows);
		if (woken)
			spread(group, false, STATE_RUNNABLE, woken, rows);
		HASH_DEL(*groups, group);
		free_group(group);
	}
}
