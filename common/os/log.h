/* common/os/log.h: the collector's log, a line at a time on stderr. Control characters, which
 * clients could put in names, are replaced. It never waits for a reader: lines that find no room
 * are counted. */
#pragma once
#include "common/error.h"

#include <stdarg.h>

PRINTF_LIKE(1) void log_line(const char *format, ...);

/* For what may happen very often: lines of one format are left out beyond ten a minute. */
PRINTF_LIKE(1) void log_trouble(const char *format, ...);
void log_sparingly(const char *format, va_list arguments);

void log_redirect(void (*take_line)(const char *line));
