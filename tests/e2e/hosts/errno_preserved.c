// Sets errno, computes, and expects errno unchanged; also expects 0 on entry to main.
// A failing system call in a profiler's handler or constructor overwrites it.
#include "busy.h"

static void *work(void *unused)
{
	volatile int *error = &errno;
	for (int i = 0; i < 2500; i++) {
		*error = 1000 + i;
		busy_work(100);
		CHECK(*error == 1000 + i);
	}
	return unused;
}

int main(void)
{
	CHECK(errno == 0);
	pthread_t thread = start_thread(work);
	work(NULL);
	join_thread(thread);
	return ok();
}
