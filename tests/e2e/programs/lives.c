/* Threads that each live a second and a half in their own way, then print their own clocks. */
#include "common.h"

#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static int ends[2];

KEEP static void computes(void)
{
	burn(0.01);
}

KEEP static void naps(void)
{
	burn(0.0002);
	usleep(200);
}

KEEP static void polls(void)
{
	poll(NULL, 0, 50);
}

KEEP static void locks(void)
{
	pthread_mutex_lock(&gate);
	pthread_mutex_unlock(&gate);
	usleep(1000);
}

KEEP static void reads(void)
{
	char byte;
	REQUIRE(read(ends[0], &byte, 1) == 0);
	usleep(1000);
}

KEEP static void faults(void)
{
	size_t size = 8 << 20;
	volatile char *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += 4096)
		memory[at] = 1;
	munmap((void *)memory, size);
}

static struct life {
	const char *name;
	void (*step)(void);
	pthread_t thread;
} lives[] = { { "computes", computes, 0 }, { "naps", naps, 0 },	  { "polls", polls, 0 },
	      { "locks", locks, 0 },	   { "reads", reads, 0 }, { "faults", faults, 0 } };

static void *live(void *argument)
{
	const struct life *life = argument;
	double began = wall_seconds();
	pthread_setname_np(pthread_self(), life->name);
	while (wall_seconds() < began + 1.5)
		life->step();
	fprintf(stderr, "wall %s %f\ncpu %s %f\n", life->name, wall_seconds() - began, life->name,
		cpu_seconds());
	return NULL;
}

int main(void)
{
	enum { COUNT = sizeof lives / sizeof *lives };
	REQUIRE(pipe(ends) == 0 && pthread_mutex_lock(&gate) == 0);
	for (int i = 0; i < COUNT; i++)
		REQUIRE(pthread_create(&lives[i].thread, NULL, live, &lives[i]) == 0);
	usleep(1500000);
	REQUIRE(close(ends[1]) == 0 && pthread_mutex_unlock(&gate) == 0);
	for (int i = 0; i < COUNT; i++)
		pthread_join(lives[i].thread, NULL);
	return 0;
}
