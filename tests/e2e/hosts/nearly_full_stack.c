// Threads with PTHREAD_STACK_MIN stacks work with only 512 bytes to spare.
// A signal frame alone is bigger than that, so a sample taken on the thread's own
// stack is fatal. Large thread-local data in the profiler makes creation fail.
#include "busy.h"

#include <alloca.h>

static void *work(void *unused)
{
	pthread_attr_t attributes;
	void *lowest;
	size_t size;
	CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
	CHECK(pthread_attr_getstack(&attributes, &lowest, &size) == 0);
	pthread_attr_destroy(&attributes);

	volatile char *here = alloca(1);
	volatile char *filler = alloca(here - (char *)lowest - 512);
	filler[0] = 1;
	busy_work(250 * MS);
	return filler[0] == 1 ? unused : lowest;
}

int main(void)
{
	pthread_t threads[2];
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
	for (int i = 0; i < 2; i++)
		CHECK(pthread_create(&threads[i], &attributes, work, NULL) == 0);
	for (int i = 0; i < 2; i++) {
		void *result;
		CHECK(pthread_join(threads[i], &result) == 0 && result == NULL);
	}
	return ok();
}
