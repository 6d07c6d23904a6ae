// Finds the auxiliary vector behind its environment, overwrites its arguments and environment as
// setproctitle does, clears the environment, and works in a forked child.
#include "busy.h"

#include <elf.h>
#include <sys/auxv.h>

int main(int argc, char **argv, char **envp)
{
	CHECK(envp == environ);
	char **end = envp;
	while (*end)
		end++;
	const Elf64_auxv_t *entry = (const void *)(end + 1);
	while (entry->a_type != AT_NULL && entry->a_type != AT_PAGESZ)
		entry++;
	CHECK(entry->a_un.a_val == getauxval(AT_PAGESZ));

	CHECK(setenv("ADDED", "1", 1) == 0 && getenv("ADDED"));
	memset(argv[argc - 1], 'x', strlen(argv[argc - 1]));
	for (; *envp; envp++)
		memset(*envp, 'x', strlen(*envp));
	CHECK(clearenv() == 0);
	pid_t child = fork();
	if (child == 0) {
		busy_work(300 * MS);
		exit(environ != NULL);
	}
	CHECK(wait_status(child) == 0);
	return ok();
}
