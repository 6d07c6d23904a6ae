/* attach/script.h: the interpreter's frames of a thread that has been stopped. They are not on its
 * stack, so perf's copy would not have them. */
#pragma once
#include "attach/record_writer.h"
#include "interpreters/capture.h"

bool script_is_wanted(const struct record_writer *record_writer);
/* `thread` tells which; its callbacks are not used. Sends the code that is new. The result is
 * borrowed until the next call; NULL if the thread runs no script. */
const struct script_stack *script_of_stop(struct record_writer *record_writer, int memory_fd,
					  struct script_reader thread);
