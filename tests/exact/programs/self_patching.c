// A plugin whose constructor makes a page of its code writable, for later.
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void run(int count);

__attribute__((constructor)) static void open_code(void)
{
	uintptr_t page = (uintptr_t)open_code / getpagesize() * getpagesize();
	if (mprotect((void *)page, 1, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
		abort();
}

void run(int count)
{
	volatile uint8_t *code = (uint8_t *)open_code;
	for (int i = 0; i < count; i++)
		*code = (uint8_t)rand_r(&(unsigned){ 1 });
}
