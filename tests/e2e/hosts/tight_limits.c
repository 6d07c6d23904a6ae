// Allows itself no file growth and little address space, then forks and execs.
// Sizing a memfd would raise SIGXFSZ, and a large mapping would fail or starve the program.
#include "busy.h"

#include <sys/resource.h>

int main(int argc, char **argv)
{
	if (argc > 1) {
		void *volatile block = malloc(16 << 20);
		CHECK(block);
		busy_work(150 * MS);
		return 0;
	}
	CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4096, 4096 }) == 0);
	CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){ 32 << 20, 32 << 20 }) == 0);
	pid_t child = fork();
	if (child == 0) {
		busy_work(150 * MS);
		_exit(execl(argv[0], argv[0], "limited", (char *)NULL));
	}
	CHECK(wait_status(child) == 0);
	return ok();
}
