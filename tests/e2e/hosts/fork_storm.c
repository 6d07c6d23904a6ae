// Forks 300 short-lived children while two other threads work and allocate.
// A child can inherit a profiler lock held by a thread that no longer exists,
// and then hang in its fork handler, its first sample or exit().
#include "busy.h"

#include <stdatomic.h>

static atomic_bool done;

static void *work(void *unused)
{
	while (!done) {
		void *volatile block = malloc(4000);
		busy_work(50);
		free(block);
	}
	return unused;
}

int main(void)
{
	pthread_t first = start_thread(work), second = start_thread(work);
	for (int batch = 0; batch < 30; batch++) {
		pid_t children[10];
		for (int i = 0; i < 10; i++) {
			children[i] = fork();
			if (children[i] == 0) {
				busy_work(500);
				exit(i);
			}
		}
		for (int i = 0; i < 10; i++)
			CHECK(wait_status(children[i]) == i);
	}
	done = 1;
	join_thread(first);
	join_thread(second);
	return ok();
}
