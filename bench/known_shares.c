/* known_shares SEED THREADS LIVES STEPS COMPUTE_US SLEEP_US: each thread lives so many times in
 * turn, and each life computes or sleeps for so many steps of random lengths around those means.
 * Prints the seconds that were spent in each function. */
#include "common/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { JOBS = 4, MOST_THREADS = 1000 };

static long lives, steps, mean_us[2];
static _Atomic int64_t spent_ns[JOBS];

/* Reading the CPU clock would enter the scheduler, as real work seldom does. */
#define COMPUTE(us) for (int64_t end = now_ns() + MICROSECOND_NS * (us); now_ns() < end;)

static int64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

__attribute__((noinline)) static void parse(long us)
{
	COMPUTE(us)
	continue;
}

__attribute__((noinline)) static void render(long us)
{
	COMPUTE(us / 2)
	continue;
}

__attribute__((noinline)) static void fetch(long us)
{
	usleep(us);
}

__attribute__((noinline)) static void store(long us)
{
	usleep(us / 2);
}

static const struct {
	const char *name;
	void (*run)(long us);
} jobs[JOBS] = { { "parse", parse }, { "fetch", fetch }, { "render", render }, { "store", store } };

static void *live(void *state)
{
	for (long step = 0; step < steps; step++) {
		long job = step % 2 + 2 * (nrand48(state) % 2);
		long us = lround(-log1p(-erand48(state)) * (double)mean_us[step % 2]);
		int64_t began = clock_ns(CLOCK_MONOTONIC);
		jobs[job].run(us);
		spent_ns[job] += clock_ns(CLOCK_MONOTONIC) - began;
	}
	return NULL;
}

static void *live_in_turn(void *state)
{
	if (lives == 1)
		return live(state);
	for (long life = 0; life < lives; life++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, live, state) || pthread_join(thread, NULL))
			abort();
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static pthread_t threads[MOST_THREADS];
	static unsigned short states[MOST_THREADS][3];
	long seed,
		count, *const settings[] = { &seed, &count, &lives, &steps, mean_us, mean_us + 1 };
	if (argc != 7)
		return 2;
	for (int i = 1; i < argc; i++)
		*settings[i - 1] = strtol(argv[i], NULL, 10);
	srand48(seed);
	for (long i = 0; i < count && i < MOST_THREADS; i++) {
		states[i][1] = lrand48();
		states[i][2] = lrand48();
		if (pthread_create(&threads[i], NULL, live_in_turn, states[i]) != 0)
			return 1;
	}
	for (long i = 0; i < count && i < MOST_THREADS; i++)
		pthread_join(threads[i], NULL);
	for (int job = 0; job < JOBS; job++)
		printf("%s %f\n", jobs[job].name, (double)spent_ns[job] / SECOND_NS);
	return 0;
}
