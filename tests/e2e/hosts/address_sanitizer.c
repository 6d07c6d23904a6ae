// An ordinary threaded program built with AddressSanitizer.
// The shared sanitizer runtime refuses to start behind a preloaded library, wraps
// many of the same calls as a profiler, and reports the profiler's leaks at exit.
// build: -fsanitize=address
#include "busy.h"

static void *work(void *unused)
{
	for (int i = 0; i < 2000; i++) {
		char *volatile block = malloc(100 + i);
		CHECK(block);
		block[i] = 1;
		busy_work(120);
		free(block);
	}
	return unused;
}

int main(void)
{
	pthread_t thread = start_thread(work);
	work(NULL);
	join_thread(thread);
	return ok();
}
