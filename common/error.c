#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void compose(struct error *err, const char *cause, const char *format, va_list arguments)
{
	vsnprintf(err->message, sizeof err->message, format, arguments);
	size_t used = strlen(err->message);
	if (cause && used + sizeof ": " < sizeof err->message) {
		size_t room = sizeof err->message - used;
		snprintf(err->message + used, room, ": %.*s", (int)(room - sizeof ": "), cause);
	}
}

bool error_set(struct error *err, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	compose(err, NULL, format, arguments);
	va_end(arguments);
	return false;
}

bool error_from_errno(struct error *err, int code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	compose(err, strerror(code), format, arguments);
	va_end(arguments);
	return false;
}

bool error_prefix(struct error *err, const char *format, ...)
{
	struct error cause = *err;
	va_list arguments;
	va_start(arguments, format);
	compose(err, cause.message, format, arguments);
	va_end(arguments);
	return false;
}
