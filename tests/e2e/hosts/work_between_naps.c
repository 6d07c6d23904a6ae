// Alternates short bursts of work with very short sleeps, thousands of times.
// Signalling only running threads is not enough: the thread may have entered
// its sleep by the time the signal arrives.
#include "busy.h"

#include <poll.h>

static void *alternate(void *unused)
{
	struct timespec nap = { 0, 10000 };
	for (int i = 0; i < 1500; i++) {
		busy_work(60);
		CHECK(nanosleep(&nap, NULL) == 0);
		busy_work(60);
		CHECK(ppoll(NULL, 0, &nap, NULL) == 0);
	}
	return unused;
}

int main(void)
{
	pthread_t thread = start_thread(alternate);
	alternate(NULL);
	join_thread(thread);
	return ok();
}
