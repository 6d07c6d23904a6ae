// Works, then replaces itself with an image that only prints the result.
// No exit handler runs at exec, so buffered samples are lost; the second image
// can also overwrite the first one's profile.
#include "busy.h"

int main(int argc, char **argv)
{
	if (argc > 1)
		return ok();
	busy_work(400 * MS);
	execl(argv[0], argv[0], "second", (char *)NULL);
	CHECK(!"exec returned");
}
