// Reads a child's stdout to the end; the child closes it and waits to be released.
// A collector or thread of the profiler that inherited the pipe holds it open,
// so the end never comes and both processes hang.
#include "busy.h"

#include <fcntl.h>
#include <spawn.h>

static int run_child(void)
{
	char byte;
	busy_work(100 * MS);
	CHECK(write(1, "hello", 5) == 5 && close(1) == 0);
	CHECK(read(0, &byte, 1) == 0);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return run_child();

	int input[2], output[2];
	CHECK(pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0);
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input[0], 0);
	posix_spawn_file_actions_adddup2(&actions, output[1], 1);
	char *command[] = { argv[0], "child", NULL };
	pid_t child;
	CHECK(posix_spawn(&child, argv[0], &actions, NULL, command, environ) == 0);
	close(input[0]);
	close(output[1]);

	busy_work(300 * MS);

	char text[64];
	CHECK(read(output[0], text, sizeof text) == 5 && memcmp(text, "hello", 5) == 0);
	CHECK(read(output[0], text, sizeof text) == 0);
	close(input[1]);
	CHECK(wait_status(child) == 0);
	return ok();
}
