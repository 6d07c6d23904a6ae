// Works in an exit handler, and ends from a signal handler on a small alternate stack.
// exit: 9
#include "busy.h"

#include <sys/mman.h>

static void on_signal(int sig)
{
	(void)sig;
	_Exit(9);
}

static void at_end(void)
{
	busy_work(300 * MS);
	ok();
	raise(SIGTERM);
}

int main(void)
{
	size_t guard = 65536, size = sysconf(_SC_MINSIGSTKSZ) + 4096;
	char *memory = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(memory != MAP_FAILED && mprotect(memory + guard, size, PROT_READ | PROT_WRITE) == 0);
	CHECK(sigaltstack(&(stack_t){ .ss_sp = memory + guard, .ss_size = size }, NULL) == 0);
	CHECK(sigaction(SIGTERM,
			&(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
			NULL) == 0);
	CHECK(at_quick_exit(at_end) == 0);
	quick_exit(0);
}
