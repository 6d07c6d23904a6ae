// Installs an alternate stack too small for any signal frame, then one that it unmaps, then one
// that disarms itself. It takes no signal on any, so alone it is unharmed.
#include "busy.h"

#include <sys/mman.h>

int main(void)
{
	static char tiny[2048];
	CHECK(sigaltstack(&(stack_t){ .ss_sp = tiny, .ss_size = 100 }, NULL) == -1 &&
	      errno == ENOMEM);
	CHECK(sigaltstack(&(stack_t){ .ss_sp = tiny, .ss_flags = 4, .ss_size = 2048 }, NULL) == -1);
	CHECK(sigaltstack(&(stack_t){ .ss_sp = tiny, .ss_size = sizeof tiny }, NULL) == 0);
	busy_work(100 * MS);

	void *gone = mmap(NULL, 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(sigaltstack(&(stack_t){ .ss_sp = gone, .ss_size = 65536 }, NULL) == 0);
	CHECK(munmap(gone, 65536) == 0);
	busy_work(100 * MS);

	size_t guard = 65536, size = sysconf(_SC_MINSIGSTKSZ) + 512;
	char *memory = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	     *tight = memory + guard;
	CHECK(memory != MAP_FAILED && mprotect(tight, size, PROT_READ | PROT_WRITE) == 0);
	stack_t disarming = { .ss_sp = tight, .ss_flags = INT32_MIN, .ss_size = size }, found;
	CHECK(sigaltstack(&disarming, NULL) == 0);
	busy_work(100 * MS);
	CHECK(sigaltstack(NULL, &found) == 0 && found.ss_sp == tight &&
	      found.ss_flags == INT32_MIN);
	return ok();
}
