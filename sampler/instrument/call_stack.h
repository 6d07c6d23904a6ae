/* sampler/instrument/call_stack.h: what happens as a function is entered and left. Safe in signal
 * context, and a handler may interrupt any of it. */
#pragma once
#include "sampler/instrument/call_table.h"

extern bool hooks_are_on;

/* For the compiler's hooks. `sp` points at the hook's own return address, and `bp` is the
 * function's frame pointer if it has one. */
void hook_entered(uintptr_t function, uintptr_t return_address, const uintptr_t *sp,
		  const uintptr_t *bp);
void hook_left(uintptr_t function, uintptr_t return_address, const uintptr_t *sp);

/* For imports. `slot` holds the return address, through which import_left() is to be reached if
 * the call is timed. `site` is the real one, or 0 if that is unknown. */
void import_entered(uint32_t probe, const uintptr_t *slot, uintptr_t site, bool is_timed);
void import_left(const uintptr_t *slot);
