// Works, then execs with an empty environment, so the new image is not profiled.
// A timer that survives the exec kills it, since nothing handles the signal there.
// A profiler must not put its own variables back either.
#include "busy.h"

int main(int argc, char **argv)
{
	char *empty[] = { NULL };
	if (argc > 1) {
		CHECK(environ[0] == NULL);
		busy_work(100 * MS);
		return ok();
	}
	busy_work(300 * MS);
	execle(argv[0], argv[0], "second", (char *)NULL, empty);
	CHECK(!"exec returned");
}
