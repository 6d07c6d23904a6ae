// Becomes a subreaper and starts itself afresh, so that it would adopt an orphaned collector.
// It expects no child and no SIGCHLD, also after one more exec.
#include "busy.h"

#include <sys/prctl.h>

int main(int argc, char **argv)
{
	sigset_t child, pending;
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	CHECK(sigprocmask(SIG_BLOCK, &child, NULL) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
	busy_work(100 * MS);
	CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
	CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGCHLD));
	if (argc == 3)
		return ok();
	if (argc == 1)
		CHECK(unsetenv("SLEEPY_TREE") == 0);
	execl(argv[0], argv[0], "again", argc == 2 ? "again" : NULL, (char *)NULL);
	CHECK(!"exec returned");
}
