// Works, then sends itself SIGKILL, as the out-of-memory killer might.
// Only samples that have already left the process can survive.
// exit: 137
#include "busy.h"

int main(void)
{
	busy_work(400 * MS);
	ok();
	kill(getpid(), SIGKILL);
	CHECK(!"still alive");
}
