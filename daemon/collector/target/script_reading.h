/* daemon/collector/target/script_reading.h: reading an interpreter's state from outside, for a
 * thread that is blocked. */
#pragma once
#include "daemon/collector/target/thread.h"
#include "interpreters/interpreter.h"

/* Borrowed until the next call; NULL if the thread runs no script. */
struct script_stack *script_read_stack(struct thread *thread, uint64_t sp);
/* Whether a thread that sleeps at that futex waits for its interpreter's lock. */
bool script_read_lock(struct thread *thread, uint64_t futex, struct interpreter_lock *out);

/* Warns once failures are more than those of a tick that falls between two frames. */
void script_note_capture(struct process *process, const struct script_stack *script);
