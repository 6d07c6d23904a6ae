// Cancels computing threads at arbitrary instructions, and changes its user id while they run.
// Both work by libc's own signals, which may arrive in the middle of a sample.
#include "busy.h"

static void *compute(void *unused)
{
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	for (;;)
		busy_work(MS);
	return unused;
}

int main(void)
{
	for (int i = 0; i < 60; i++) {
		void *result;
		pthread_t thread = start_thread(compute);
		busy_work(3 * MS);
		CHECK(setuid(getuid()) == 0 && pthread_cancel(thread) == 0);
		CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
	}
	return ok();
}
