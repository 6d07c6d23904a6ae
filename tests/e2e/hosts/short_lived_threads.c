// Runs 4,000 threads that each live for a tenth of a millisecond.
// Per-thread timers, descriptors or buffers leak, ticks land in half-built or dying
// threads, and a timer that restarts with each thread never fires at all.
#include "busy.h"

#include <stdatomic.h>

static atomic_int finished;
static pthread_key_t key;

static void on_thread_end(void *value)
{
	(void)value;
	busy_work(20);
	finished++;
}

static void *work(void *unused)
{
	pthread_setspecific(key, &key);
	busy_work(100);
	return unused;
}

int main(void)
{
	CHECK(pthread_key_create(&key, on_thread_end) == 0);
	for (int i = 0; i < 200; i++)
		run_threads(20, work);
	CHECK(finished == 4000);
	return ok();
}
