/* common/error.h: failures that carry their cause. Only `main` prints them. */
#pragma once
#include <stdbool.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

struct error {
	char message[1024]; /* One line: what failed, on what, why, and what to try. */
};

/* All three return false, so that a failing path is one `return` statement. */
PRINTF_LIKE(2) bool error_set(struct error *err, const char *format, ...);
/* Appends the system's reason for `code`. */
PRINTF_LIKE(3) bool error_from_errno(struct error *err, int code, const char *format, ...);
/* Puts context, such as a file's name, before the message that `err` holds. */
PRINTF_LIKE(2) bool error_prefix(struct error *err, const char *format, ...);
