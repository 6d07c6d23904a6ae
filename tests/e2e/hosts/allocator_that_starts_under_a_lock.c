// Its own malloc starts on its first call, and meanwhile asks libc for something, as Chromium's
// does.
#include "busy.h"

#include <sys/prctl.h>

static _Alignas(16) char arena[1 << 22];
static size_t used;
static volatile enum { COLD, STARTING, READY } state;

void *malloc(size_t size)
{
	if (state == STARTING) // A real one would spin for ever.
		abort();
	if (state == COLD) {
		state = STARTING;
		prctl(PR_GET_DUMPABLE);
		state = READY;
	}
	used += (size + 15) / 16 * 16;
	return arena + used - (size + 15) / 16 * 16;
}

void *calloc(size_t count, size_t size)
{
	static void *(*volatile allocate)(size_t) = malloc;
	return allocate(count * size);
}

void *realloc(void *block, size_t size)
{
	return memmove(malloc(size), block ?: arena, size);
}

void free(void *block)
{
	(void)block;
}

int main(void)
{
	busy_work(100 * MS);
	return ok();
}
