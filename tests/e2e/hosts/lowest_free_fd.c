// Closes stdin and relies on open() returning the lowest free descriptor.
// A profiler that opens a file or socket at any moment, even briefly and from
// another thread, takes descriptor 0 from under the program.
#include "busy.h"

#include <fcntl.h>

static void *work(void *unused)
{
	busy_work(100 * MS);
	return unused;
}

int main(void)
{
	close(0);
	pthread_t worker = start_thread(work);
	for (int i = 0; i < 30000; i++) {
		busy_work(10);
		CHECK(open("/dev/null", O_RDONLY) == 0);
		CHECK(close(0) == 0);
	}
	join_thread(worker);
	return ok();
}
