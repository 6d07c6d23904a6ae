// Moves to a directory where no file can be created, works there and exits.
// A relative output or socket path resolved this late points nowhere.
#include "busy.h"

int main(void)
{
	CHECK(chdir("/proc") == 0);
	busy_work(400 * MS);
	return ok();
}
