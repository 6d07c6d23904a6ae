// Resets every signal to its default action at start-up, as daemons and shells do.
// With the profiler's handler gone, its next tick kills the process.
#include "busy.h"

int main(void)
{
	for (int sig = 1; sig < NSIG; sig++)
		signal(sig, SIG_DFL);
	busy_work(200 * MS);
	for (int sig = 1; sig < NSIG; sig++)
		sigaction(sig, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	busy_work(200 * MS);
	return ok();
}
