#include "report/terminal/messages.h"

#include "common/cleanup.h"
#include "common/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void print_warning(const struct error *err)
{
	AUTO_FREE char *message = text_for_terminal(err->message);
	fprintf(stderr, "sleepy: %s\n", message);
}

int end_with_error(const struct error *err)
{
	print_warning(err);
	return STATUS_FAILED;
}

int end_with_bad_usage(const char *command, const char *format, ...)
{
	char problem[512];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(problem, sizeof problem, format, arguments);
	va_end(arguments);

	struct error err;
	error_set(&err, "%s; see 'sleepy %s%s--help'", problem, command ? command : "",
		  command ? " " : "");
	end_with_error(&err);
	return STATUS_BAD_USAGE;
}

int end_after_output(void)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return STATUS_DONE;
	struct error err;
	error_from_errno(&err, errno, "cannot write to standard output");
	return end_with_error(&err);
}
