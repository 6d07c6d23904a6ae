/* unwind/recover.h: getting past a frame whose base register is unknown. The kernel shows only SP
 * and PC of a blocked thread, and code built with -O0 or frame pointers needs BP. */
#pragma once
#include "unwind/walk.h"

/* Call it after WALK_NEEDS_REGISTER. Works out the missing register from the function's prologue,
 * or from a return address further up the stack, so that the walk can go on.
 * `function` is the run-time address where the frame's function starts, or 0 if unknown. */
bool recover_register(struct walk_source *source, struct registers *registers, uint64_t function);
