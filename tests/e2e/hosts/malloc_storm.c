// Waves of fresh threads allocate, verify and free blocks of many sizes.
// A handler that allocates, even once per thread, deadlocks on the arena lock
// or corrupts the heap.
#include "busy.h"

static void *churn(void *unused)
{
	unsigned char *blocks[64] = { 0 };
	unsigned seed = 1;
	for (int i = 0; i < 60000; i++) {
		int slot = rand_r(&seed) % 64;
		CHECK(!blocks[slot] || blocks[slot][0] == slot);
		free(blocks[slot]);
		blocks[slot] = malloc(1 + rand_r(&seed) % 20000);
		CHECK(blocks[slot]);
		blocks[slot][0] = slot;
		if (i % 1000 == 0)
			busy_work(120);
	}
	for (int slot = 0; slot < 64; slot++)
		free(blocks[slot]);
	return unused;
}

int main(void)
{
	for (int wave = 0; wave < 10; wave++)
		run_threads(4, churn);
	return ok();
}
