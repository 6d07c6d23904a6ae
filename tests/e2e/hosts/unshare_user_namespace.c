// Enters a new user namespace, which the kernel allows only a single-threaded process.
// A profiler's background thread makes the call fail with EINVAL.
// Refusals for other reasons (policy, limits, no kernel support) are accepted.
#include "busy.h"

#include <sched.h>

int main(void)
{
	int supported = access("/proc/self/ns/user", F_OK) == 0;
	busy_work(200 * MS);
	CHECK(unshare(CLONE_NEWUSER) == 0 || errno != EINVAL || !supported);
	busy_work(200 * MS);
	return ok();
}
