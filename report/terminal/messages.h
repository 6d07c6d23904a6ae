/* report/terminal/messages.h: how a command ends. Each function returns the exit status. */
#pragma once
#include "common/error.h"

enum { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_BAD_USAGE = 2, STATUS_ABOVE_LIMIT = 3 };

/* For what does not end it: one line on stderr. */
void print_warning(const struct error *err);

/* Prints the error as one line on stderr. */
int end_with_error(const struct error *err);
/* Also points to the command's help. `command` is NULL for `sleepy` itself. */
PRINTF_LIKE(2) int end_with_bad_usage(const char *command, const char *format, ...);
/* Fails if some of standard output could not be written. */
int end_after_output(void);
