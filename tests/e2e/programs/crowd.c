/* crowd COUNT: so many threads wait, half in one place and then half in another. */
#include "common.h"

#include <pthread.h>

static pthread_barrier_t barrier;

KEEP static void first_wait(void)
{
	pthread_barrier_wait(&barrier);
}

KEEP static void second_wait(void)
{
	pthread_barrier_wait(&barrier);
}

static void *wait_twice(void *sums)
{
	double began = wall_seconds();
	first_wait();
	double middle = wall_seconds();
	second_wait();
	((double *)sums)[0] = middle - began;
	((double *)sums)[1] = wall_seconds() - middle;
	return NULL;
}

int main(int argc, char **argv)
{
	static pthread_t threads[10000];
	static double times[10000][2];
	int count = argc > 1 ? atoi(argv[1]) : 0;
	pthread_barrier_init(&barrier, NULL, count + 1);
	for (int i = 0; i < count; i++)
		REQUIRE(pthread_create(&threads[i], NULL, wait_twice, times[i]) == 0);
	for (int round = 0; round < 2; round++) {
		sleep(round + 1);
		pthread_barrier_wait(&barrier);
	}
	double first = 0, second = 0;
	for (int i = 0; i < count; i++) {
		pthread_join(threads[i], NULL);
		first += times[i][0];
		second += times[i][1];
	}
	fprintf(stderr, "seconds first_wait %f\nseconds second_wait %f\n", first, second);
	return 0;
}
