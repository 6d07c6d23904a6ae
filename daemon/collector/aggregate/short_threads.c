#include "daemon/collector/aggregate/short_threads.h"

#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/state.h"

/* More time than this per nominal weight, with so many periods for chance, is not due to chance or
 * load: some of the threads could not be sampled. */
enum { MAX_SCALE = 4, CHANCE_PERIODS = 8, ENOUGH_SLEEPS = 16 };

struct pool {
	char *kind;
	struct row *samples;
	struct pooled_time time;
	int64_t period_ns;
	struct row_key latest; /* Takes the time that no sample stands for. */
	UT_hash_handle hh;
};

static struct pool *pool_for(struct pool **pools, const struct row_key *key)
{
	bool is_first_thread = key->tid == (uint32_t)key->origin->pid;
	AUTO_FREE char *kind = xasprintf("%d%s", is_first_thread, key->origin->program);
	struct pool *pool;
	HASH_FIND_STR(*pools, kind, pool);
	if (!pool) {
		pool = xcalloc(1, sizeof *pool);
		pool->kind = TAKE(kind);
		HASH_ADD_KEYPTR(hh, *pools, pool->kind, strlen(pool->kind), pool);
	}
	origin_hold(key->origin);
	origin_release(pool->latest.origin);
	pool->latest = *key;
	return pool;
}

void pools_add_sample(struct pool **pools, const struct row_key *key, int64_t count,
		      int64_t time_ns)
{
	rows_add(&pool_for(pools, key)->samples, key, count, time_ns);
}

static void add_absence(struct absence *sum, struct absence added)
{
	sum->time_ns = add_saturating(sum->time_ns, added.time_ns);
	sum->sleeps = add_saturating(sum->sleeps, added.sleeps);
}

void pools_add_time(struct pool **pools, const struct row_key *key, struct pooled_time time,
		    int64_t period_ns)
{
	struct pool *pool = pool_for(pools, key);
	pool->time.start_up_ns = add_saturating(pool->time.start_up_ns, time.start_up_ns);
	pool->time.cpu_ns = add_saturating(pool->time.cpu_ns, time.cpu_ns);
	pool->time.runnable_ns = add_saturating(pool->time.runnable_ns, time.runnable_ns);
	pool->time.blocked_ns = add_saturating(pool->time.blocked_ns, time.blocked_ns);
	add_absence(&pool->time.plain, time.plain);
	add_absence(&pool->time.mixed, time.mixed);
	pool->period_ns = MAX(pool->period_ns, period_ns);
}

static void add_marker(const struct pool *pool, const char *name, int state, int64_t time_ns,
		       struct row **rows)
{
	AUTO_STACK struct stack *marker = stack_of_marker(name);
	struct row_key key = pool->latest;
	key.stack = marker;
	key.state = state;
	rows_add(rows, &key, 0, time_ns);
}

/* Waits for a CPU are spread over the stacks that then used it. */
static void spread(const struct pool *pool, int state, int64_t time_ns, struct row **rows)
{
	bool on_cpu = state != STATE_BLOCKED;
	int64_t weight_left = 0;
	for (const struct row *row = pool->samples; row; row = row->hh.next)
		if (state_uses_cpu(row->key.state) == on_cpu)
			weight_left = add_saturating(weight_left, row->time_ns);
	bool is_explained = state == STATE_RUNNABLE ||
			    time_ns / MAX_SCALE - CHANCE_PERIODS * pool->period_ns <= weight_left;
	int64_t time_left = !weight_left ? 0 : is_explained ? time_ns : weight_left;

	add_marker(pool, MARKER_NOT_SAMPLED, state, time_ns - time_left, rows);
	for (const struct row *row = pool->samples; row; row = row->hh.next) {
		if (state_uses_cpu(row->key.state) != on_cpu)
			continue;
		struct row_key key = row->key;
		key.state = state == STATE_RUNNABLE ? state : key.state;
		rows_add(rows, &key, state == STATE_RUNNABLE ? 0 : row->count,
			 take_share(&time_left, &weight_left, row->time_ns));
	}
}

/* A sleep is taken to last as long whether or not its thread is also preempted. Where too few show
 * how long that is, it all counts as sleep. */
static void sort_absences(struct pool *pool)
{
	struct pooled_time *time = &pool->time;
	double slept_ns = (double)time->mixed.time_ns;
	if (time->plain.sleeps >= ENOUGH_SLEEPS)
		slept_ns = MIN(slept_ns, (double)time->plain.time_ns / (double)time->plain.sleeps *
						 (double)time->mixed.sleeps);
	int64_t preempted_ns =
		MAX(0, time->mixed.time_ns - (int64_t)MIN(slept_ns, (double)(INT64_MAX / 2)));
	time->runnable_ns = add_saturating(time->runnable_ns, preempted_ns);
	time->blocked_ns = add_saturating(add_saturating(time->blocked_ns, time->plain.time_ns),
					  time->mixed.time_ns - preempted_ns);
}

static void free_pool(struct pool *pool)
{
	rows_free(&pool->samples);
	origin_release(pool->latest.origin);
	free(pool->kind);
	free(pool);
}

static bool is_ripe(const struct pool *pool, int64_t least_samples)
{
	const struct pooled_time *time = &pool->time;
	int64_t longest_ns =
		MAX(MAX(time->cpu_ns, time->start_up_ns),
		    MAX(time->blocked_ns, MAX(time->plain.time_ns, time->mixed.time_ns)));
	return longest_ns >= least_samples * pool->period_ns;
}

void pools_settle(struct pool **pools, struct row **rows, int64_t least_samples)
{
	struct pool *pool, *next;
	HASH_ITER(hh, *pools, pool, next) {
		if (!is_ripe(pool, least_samples))
			continue;
		sort_absences(pool);
		add_marker(pool, MARKER_START_UP, STATE_COMPUTING, pool->time.start_up_ns, rows);
		spread(pool, STATE_COMPUTING, pool->time.cpu_ns, rows);
		spread(pool, STATE_RUNNABLE, pool->time.runnable_ns, rows);
		spread(pool, STATE_BLOCKED, pool->time.blocked_ns, rows);
		HASH_DEL(*pools, pool);
		free_pool(pool);
	}
}
