/* sampler/instrument/plt_stubs.h: a program that is not position-independent has a stub for each
 * library function whose address it takes, and the stub's address is then the function's for
 * everyone. That is what the function's hooks report. Safe in signal context. */
#pragma once
#include <stdint.h>

/* Before any call is counted. */
void plt_stub_add(uintptr_t stub, uintptr_t code);

/* Each returns its argument if the function has no such stub. */
uintptr_t function_code(uintptr_t address);
uintptr_t function_address(uintptr_t code);
