// Starts shells with vfork, posix_spawn, system and popen, working in between.
// An exec wrapper running in a vfork child changes the parent's memory, and a
// profiler loaded into the shells can alter their status or output.
#include "busy.h"

#include <spawn.h>

NOINLINE static pid_t start_with_vfork(char **command)
{
	// NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is what is tested.
	pid_t child = vfork();
	if (child == 0) {
		execv(command[0], command);
		_exit(127);
	}
	return child;
}

int main(void)
{
	char *command[] = { "/bin/sh", "-c", "exit 3", NULL };
	for (int i = 0; i < 15; i++) {
		CHECK(wait_status(start_with_vfork(command)) == 3);

		pid_t child;
		CHECK(posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0);
		CHECK(wait_status(child) == 3);

		int status = system("exit 4");
		CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 4);

		char output[64] = "";
		FILE *pipe = popen("exec 2>&1; echo hello", "r");
		CHECK(pipe && fread(output, 1, sizeof output - 1, pipe) == 6);
		CHECK(strcmp(output, "hello\n") == 0);
		CHECK(pclose(pipe) == 0);

		busy_work(20 * MS);
	}
	return ok();
}
