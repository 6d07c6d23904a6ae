// Cancels one thread while it sleeps and another while it computes.
// A wrapped sleep must remain a cancellation point. A handler that calls write or
// send adds a new one, and ends the second thread in the middle of its work.
#include "busy.h"

#include <stdatomic.h>

static atomic_int cleanups;
static atomic_bool cancel_sent, work_finished;

static void clean_up(void *unused)
{
	(void)unused;
	cleanups++;
}

static void *sleep_forever(void *unused)
{
	pthread_cleanup_push(clean_up, NULL);
	for (;;)
		sleep(100);
	pthread_cleanup_pop(0);
	return unused;
}

static void *compute(void *unused)
{
	pthread_cleanup_push(clean_up, NULL);
	while (!cancel_sent)
		busy_work(MS);
	busy_work(300 * MS);
	work_finished = 1;
	pthread_testcancel();
	pthread_cleanup_pop(0);
	return unused;
}

int main(void)
{
	void *result;
	pthread_t sleeper = start_thread(sleep_forever), worker = start_thread(compute);
	busy_work(50 * MS);
	CHECK(pthread_cancel(sleeper) == 0 && pthread_cancel(worker) == 0);
	cancel_sent = 1;
	CHECK(pthread_join(sleeper, &result) == 0 && result == PTHREAD_CANCELED);
	CHECK(pthread_join(worker, &result) == 0 && result == PTHREAD_CANCELED);
	CHECK(work_finished);
	CHECK(cleanups == 2);
	return ok();
}
