// Works only in SIGEV_THREAD callbacks, whose threads libc starts for itself.
#include "busy.h"

#include <semaphore.h>

static void on_expiry(union sigval value)
{
	busy_work(30 * MS);
	sem_post(value.sival_ptr);
}

int main(void)
{
	sem_t done;
	timer_t timer;
	struct sigevent event = { .sigev_notify = SIGEV_THREAD,
				  .sigev_notify_function = on_expiry,
				  .sigev_value.sival_ptr = &done };
	CHECK(sem_init(&done, 0, 0) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
	CHECK(event.sigev_notify_function == on_expiry);
	for (int i = 0; i < 10; i++) {
		CHECK(timer_settime(timer, 0, &(struct itimerspec){ .it_value = { 0, 1000 } },
				    NULL) == 0);
		CHECK(sem_wait(&done) == 0);
	}
	return ok();
}
