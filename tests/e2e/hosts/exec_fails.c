// Tries to exec a file that is not there, then carries on and does its work.
// A profiler that shuts down before exec must start again and keep errno.
#include "busy.h"

int main(void)
{
	CHECK(execl("/dev/null/missing", "missing", (char *)NULL) == -1 && errno == ENOTDIR);
	busy_work(400 * MS);
	return ok();
}
