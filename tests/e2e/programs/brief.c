/* brief threads|processes: hundreds that each compute and sleep for less than a period. */
#include "common.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { LIVES = 800 };

static double *sums, asked_for;

KEEP static void computes(void)
{
	burn(0.001);
}

KEEP static void sleeps(void)
{
	usleep(1000);
}

static void *live(void *unused)
{
	double born = wall_seconds(), cpu = cpu_seconds();
	computes();
	sums[0] += cpu_seconds() - cpu;
	double wall = wall_seconds();
	sleeps();
	sums[1] += wall_seconds() - wall;
	double delay = wall_seconds() - born - 0.002;
	sums[2] += delay * delay;
	sums[3] += born - asked_for;
	return unused;
}

int main(int argc, char **argv)
{
	sums = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	REQUIRE(argc == 2 && sums != MAP_FAILED);
	for (int i = 0; i < LIVES; i++) {
		pthread_t thread;
		asked_for = wall_seconds();
		if (strcmp(argv[1], "threads") == 0)
			REQUIRE(pthread_create(&thread, NULL, live, NULL) == 0 &&
				pthread_join(thread, NULL) == 0);
		else if (fork() == 0)
			_exit(live(NULL) != NULL);
		else
			wait(NULL);
	}
	fprintf(stderr, "seconds computes %f\nseconds sleeps %f\n", sums[0], sums[1]);
	fprintf(stderr, "variance delays %f\n", sums[2]);
	fprintf(stderr, "mean wait_for_a_turn %f\n", sums[3] / LIVES);
	return 0;
}
