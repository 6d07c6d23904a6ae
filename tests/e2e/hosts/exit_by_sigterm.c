// Works, then dies of SIGTERM's default action, as most servers are stopped.
// The samples must survive; a profiler that catches the signal to save them
// must not delay the death or turn it into an ordinary exit.
// exit: 143
#include "busy.h"

int main(void)
{
	busy_work(400 * MS);
	ok();
	kill(getpid(), SIGTERM);
	CHECK(!"still alive");
}
