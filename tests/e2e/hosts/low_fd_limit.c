// Lowers RLIMIT_NOFILE to 32, starts 40 threads, and needs every free descriptor.
// A descriptor per thread starves the program; with the table full, the profiler
// cannot open anything either.
#include "busy.h"

#include <fcntl.h>
#include <sys/resource.h>

enum { LIMIT = 32, THREADS = 40 };

static pthread_barrier_t barrier;

static void *work(void *unused)
{
	busy_work(5 * MS);
	pthread_barrier_wait(&barrier); // every thread is running
	pthread_barrier_wait(&barrier); // the table is full
	busy_work(8 * MS);
	return unused;
}

int main(void)
{
	int free_slots = 0;
	for (int fd = 0; fd < LIMIT; fd++)
		free_slots += fcntl(fd, F_GETFD) < 0;
	CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ LIMIT, LIMIT }) == 0);

	pthread_t threads[THREADS];
	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		threads[i] = start_thread(work);
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < free_slots; i++)
		CHECK(open("/dev/null", O_RDONLY) >= 0);
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < THREADS; i++)
		join_thread(threads[i]);
	return ok();
}
