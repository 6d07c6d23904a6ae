// Works only in a C11 thread, which libc starts without calling pthread_create.
#include "busy.h"

#include <threads.h>

static int work(void *unused)
{
	(void)unused;
	busy_work(300 * MS);
	return -5;
}

int main(void)
{
	thrd_t thread;
	int result;
	CHECK(thrd_create(&thread, work, NULL) == thrd_success);
	CHECK(thrd_join(thread, &result) == thrd_success && result == -5);
	return ok();
}
