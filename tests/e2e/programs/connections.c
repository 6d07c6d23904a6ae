/* connections PROCESSES THREADS SECONDS [locked]: a crowd that wakes ten times a second, and a lone
 * thread with another job. With `locked`, the crowd queues for a lock that the lone one holds. */
#include "common.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { READING, RESTING, FLUSHING, PLANNING, JOBS };

static _Atomic long *spent_us;
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static double seconds;
static int is_locked;

#define NAP(job, mean_us)                                                \
	do {                                                             \
		double began = wall_seconds();                           \
		usleep((mean_us) / 2 + rand_r(&seed) % (mean_us));       \
		spent_us[job] += (long)((wall_seconds() - began) * 1e6); \
	} while (0)

static void *connection(void *number)
{
	unsigned seed = (unsigned)(long)number;
	prctl(PR_SET_NAME, "connection");
	for (double end = wall_seconds() + seconds; wall_seconds() < end;) {
		NAP(READING, is_locked ? 14000 : 140000); /* SITE:reading */
		NAP(RESTING, is_locked ? 6000 : 60000);	  /* SITE:resting */
		if (is_locked && pthread_mutex_lock(&guard) == 0)
			pthread_mutex_unlock(&guard);
	}
	return NULL;
}

static void *keeper(void *unused)
{
	unsigned seed = 1;
	prctl(PR_SET_NAME, "keeper");
	for (double end = wall_seconds() + seconds; wall_seconds() < end;) {
		pthread_mutex_lock(&guard);
		NAP(FLUSHING, is_locked ? 200000 : 6000); /* SITE:flushing */
		pthread_mutex_unlock(&guard);
		NAP(PLANNING, 18000); /* SITE:planning */
	}
	return unused;
}

static void serve(long first, long count)
{
	static pthread_t threads[10001];
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	long total = count + (first == 0);
	for (long i = 0; i < total; i++)
		REQUIRE(pthread_create(&threads[i], &small, i < count ? connection : keeper,
				       (void *)(first + i)) == 0);
	for (long i = 0; i < total; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	spent_us = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	REQUIRE(argc > 3 && spent_us != MAP_FAILED);
	long processes = atol(argv[1]), threads = atol(argv[2]);
	seconds = atof(argv[3]);
	is_locked = argc > 4;
	for (long i = 1; i < processes; i++)
		if (fork() == 0) {
			serve(i * threads, threads);
			return 0;
		}
	serve(0, threads);
	while (wait(NULL) > 0)
		continue;
	double crowd = (double)(spent_us[READING] + spent_us[RESTING]),
	       lone = (double)(spent_us[FLUSHING] + spent_us[PLANNING]);
	print_truth("reading", (double)spent_us[READING], crowd);
	print_truth("resting", (double)spent_us[RESTING], crowd);
	print_truth("flushing", (double)spent_us[FLUSHING], lone);
	print_truth("planning", (double)spent_us[PLANNING], lone);
	fprintf(stderr, "seconds crowd %f\n", crowd / 1e6);
	return 0;
}
