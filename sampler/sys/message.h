/* sampler/sys/message.h: the one line that the sampler may print. It goes around stdio, whose state
 * is the program's. */
#pragma once
#include "common/error.h"

PRINTF_LIKE(1) void message_print(const char *format, ...);

/* Notes whether stderr is a terminal, and which: many programs close it as they exit. */
void message_remember_terminal(void);
/* Prints `lead` and `text`, on that terminal if stderr is gone. Safe in a signal handler. */
void message_print_at_exit(bool only_on_terminal, const char *lead, const char *text);
