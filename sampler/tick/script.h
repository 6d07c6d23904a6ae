/* sampler/tick/script.h: the interpreter's frames at a tick. Safe in signal context. */
#pragma once
#include "sampler/thread/thread.h"

/* Fills in the thread's `script`, and sends the code that is new. False if there are no frames. */
bool script_take(struct thread *thread, const struct connection *connection, uintptr_t sp);
