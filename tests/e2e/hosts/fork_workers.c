// A pre-forking server in miniature: the parent only waits, two children work.
// Timers and threads do not survive fork, so the profile can come out empty, or
// the idle parent can overwrite the children's.
#include "busy.h"

int main(void)
{
	pid_t workers[2];
	for (int i = 0; i < 2; i++) {
		workers[i] = fork();
		if (workers[i] == 0) {
			busy_work(300 * MS);
			exit(0);
		}
	}
	for (int i = 0; i < 2; i++)
		CHECK(wait_status(workers[i]) == 0);
	return ok();
}
