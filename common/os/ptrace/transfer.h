/* common/os/ptrace/transfer.h: system calls that move many bytes return early, with a short count,
 * when their thread is to be stopped. This works out the call that moves the rest. */
#pragma once
#include "common/os/ptrace/machine.h"

/* `call` has moved `call->result` bytes so far. False if it is no such call, is complete, or could
 * have come back short anyway. `rest` may be only the next piece. */
bool transfer_find_rest(int tid, const struct system_call *call, struct system_call *rest);
