// Installs a small alternate signal stack, uses it, and later removes and frees it.
// A profiler's SA_ONSTACK handler can overflow it; a profiler that installs its
// own must not displace the program's.
#include "busy.h"

#include <sys/mman.h>

static char *volatile handler_frame;

static void on_signal(int sig)
{
	(void)sig;
	handler_frame = __builtin_frame_address(0);
}

int main(void)
{
	size_t guard = 65536, size = sysconf(_SC_MINSIGSTKSZ) + 1024;
	char *memory = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(memory != MAP_FAILED && mprotect(memory + guard, size, PROT_READ | PROT_WRITE) == 0);
	stack_t mine = { .ss_sp = memory + guard, .ss_size = size }, current;
	CHECK(sigaltstack(&mine, NULL) == 0);
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };
	sigfillset(&action.sa_mask);
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);

	busy_work(250 * MS);

	CHECK(raise(SIGUSR1) == 0);
	CHECK(handler_frame > memory + guard && handler_frame < memory + guard + size);
	CHECK(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, &current) == 0);
	CHECK(current.ss_sp == mine.ss_sp && current.ss_size == size);
	CHECK(munmap(memory, guard + size) == 0);

	busy_work(150 * MS);
	return ok();
}
