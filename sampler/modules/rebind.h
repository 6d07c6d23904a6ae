/* sampler/modules/rebind.h: a library that is opened with RTLD_DEEPBIND finds libc's functions
 * before our wrappers. If it then reset SIGPROF, the next tick would kill the program. */
#pragma once
#include <stdint.h>

/* Points that library's slots at the wrappers. It has been relocated, and has not run yet. */
void rebind_library(uintptr_t address);
