/* A library that frees what its host has allocated, and keeps a block of its own. */
#include <stdlib.h>

void *kept;
void (*release)(void *) = free;

void borrow(void *block);

void borrow(void *block)
{
	release(block);
	kept = malloc(2 << 20);
}
