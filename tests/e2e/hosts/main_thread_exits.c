// main calls pthread_exit; the process should end when its one worker does.
// A profiler's own thread keeps it alive for ever, and /proc/self/maps and
// /proc/self/exe stop working once the main thread has gone.
#include "busy.h"

static pthread_t main_thread;

static void *work(void *unused)
{
	join_thread(main_thread);
	busy_work(400 * MS);
	ok();
	return unused;
}

int main(void)
{
	main_thread = pthread_self();
	start_thread(work);
	pthread_exit(NULL);
}
