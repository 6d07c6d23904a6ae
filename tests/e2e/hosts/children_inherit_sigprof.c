// Blocks and ignores SIGPROF, then starts children in every way. Each must find it so.
#include "busy.h"

#include <spawn.h>

static int inherited_both(void)
{
	sigset_t mask;
	struct sigaction action;
	CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigaction(SIGPROF, NULL, &action) == 0);
	return sigismember(&mask, SIGPROF) && action.sa_handler == SIG_IGN;
}

static void *check_in_thread(void *unused)
{
	CHECK(inherited_both());
	return unused;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return !inherited_both();
	sigset_t prof;
	sigemptyset(&prof);
	sigaddset(&prof, SIGPROF);
	CHECK(signal(SIGPROF, SIG_IGN) != SIG_ERR && sigprocmask(SIG_BLOCK, &prof, NULL) == 0);

	char *command[] = { argv[0], "child", NULL }, *empty[] = { NULL };
	for (int i = 0; i < 2; i++) {
		pid_t child = fork();
		if (child == 0)
			_exit(!inherited_both() ||
			      execve(command[0], command, i ? empty : environ));
		CHECK(wait_status(child) == 0);
		CHECK(posix_spawn(&child, command[0], NULL, NULL, command, i ? empty : environ) ==
		      0);
		CHECK(wait_status(child) == 0);
	}
#if __GLIBC_PREREQ(2, 39)
	for (int i = 0; i < 2; i++) {
		int pidfd;
		siginfo_t end;
		CHECK((i ? pidfd_spawnp : pidfd_spawn)(&pidfd, command[0], NULL, NULL, command,
						       environ) == 0);
		CHECK(waitid(P_PIDFD, pidfd, &end, WEXITED) == 0 && end.si_status == 0);
	}
#endif
	run_threads(1, check_in_thread);
	CHECK(execl("/dev/null/missing", "missing", (char *)NULL) == -1 && inherited_both());
	busy_work(200 * MS);
	return ok();
}
