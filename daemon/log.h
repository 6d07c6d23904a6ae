/* daemon/log.h: the collector's log, a line at a time on stderr. */
#pragma once
#include "common/error.h"

/* Control characters, which clients could put in names, are replaced. */
PRINTF_LIKE(1) void log_line(const char *format, ...);
