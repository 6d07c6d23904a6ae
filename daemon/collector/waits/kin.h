/* daemon/collector/waits/kin.h: the processes that may be waiting for each other: all that this
 * collector follows. */
#pragma once
#include "daemon/collector/target/process.h"

void kin_add(struct process *process);
void kin_remove(struct process *process); /* Accepts one that was never added. */

struct process *kin_first(void); /* A list by `next_kin`. */
uint64_t kin_changes(void);
