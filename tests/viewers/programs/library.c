/* Once this is stripped, only library_entry has a name. */
#include "spin.h"

static __attribute__((noinline)) void hidden_work(double seconds)
{
	inlined_spin(seconds);
}

void library_entry(double seconds)
{
	hidden_work(seconds);
}
