// Tracks writes with SIGSEGV, as a garbage collector does; the handler works on an
// alternate stack with room for one signal frame. A sample nested on top overflows
// it, and a profiler's own SIGSEGV handler must not swallow the faults.
#include "busy.h"

#include <sys/mman.h>

static volatile char *tracked;
static volatile sig_atomic_t faults;

static void on_fault(int sig, siginfo_t *info, void *context)
{
	(void)sig, (void)context;
	CHECK(info->si_addr == tracked);
	busy_work(MS);
	faults++;
	mprotect((void *)tracked, 1, PROT_READ | PROT_WRITE);
}

int main(void)
{
	size_t guard = 65536, size = sysconf(_SC_MINSIGSTKSZ) + 1024;
	char *memory = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(memory != MAP_FAILED && mprotect(memory + guard, size, PROT_READ | PROT_WRITE) == 0);
	CHECK(sigaltstack(&(stack_t){ .ss_sp = memory + guard, .ss_size = size }, NULL) == 0);
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK };
	CHECK(sigaction(SIGSEGV, &action, NULL) == 0);

	tracked = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(tracked != MAP_FAILED);
	for (int i = 0; i < 200; i++) {
		CHECK(mprotect((void *)tracked, 1, PROT_READ) == 0);
		tracked[0] = 1;
		busy_work(MS);
	}
	CHECK(faults == 200);
	return ok();
}
