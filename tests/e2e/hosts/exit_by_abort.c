// Works, then aborts in a second thread.
// exit: 134
#include "busy.h"

static void *work(void *unused)
{
	(void)unused;
	busy_work(300 * MS);
	ok();
	abort();
}

int main(void)
{
	run_threads(1, work);
}
