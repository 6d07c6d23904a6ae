/* A library whose inner function is called NAME, and is in its symbol table alone. */
#include "common.h"

#ifndef NAME
#define NAME inner
#endif

KEEP static void NAME(void)
{
	burn(0.1);
	usleep(100000);
}

void library_run(void)
{
	NAME();
}

#ifdef IN_CONSTRUCTOR
__attribute__((constructor)) KEEP static void constructor(void)
{
	NAME();
}
#endif
