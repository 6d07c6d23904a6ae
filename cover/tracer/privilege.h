/* cover/tracer/privilege.h: where tracing and changes of identity get in each other's way. */
#pragma once
#include <stdbool.h>

struct tracee;

/* At the stop after an exec: if the program was denied privileges, makes it exec itself again as
 * soon as it runs, and returns true. The caller then lets go of it. */
bool privilege_arrange_second_exec(struct tracee *tracee);
