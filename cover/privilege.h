/* cover/privilege.h: set-user-ID programs, which get no privileges while they are traced. */
#pragma once
#include "cover/task.h"

/* At the stop after an exec: if the program was denied privileges, makes it exec itself again as
 * soon as it runs, and returns true. The caller then lets go of it. */
bool privilege_arrange_second_exec(struct task *task);
