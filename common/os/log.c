#include "common/os/log.h"

#include "common/clock.h"

#include <ctype.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LINES_PER_SPELL = 10, MAX_FORMATS = 64 };
#define SPELL_NS (60 * SECOND_NS)

struct spell {
	const char *format;
	int64_t start_ns, lines;
};

static void (*redirection)(const char *line);

/* A pipe that has any room takes a line of this size whole. */
static void print_or_count(const char *line)
{
	static long long left_out;
	if (poll(&(struct pollfd){ .fd = STDERR_FILENO, .events = POLLOUT }, 1, 0) == 0)
		left_out++;
	else if (!left_out)
		fprintf(stderr, "sleepyd: %s\n", line);
	else if (fprintf(stderr, "sleepyd: lines lost while nobody read them: %lld\nsleepyd: %s\n",
			 left_out, line) > 0)
		left_out = 0;
}

static void write_line(const char *format, va_list arguments, const char *ending)
{
	char line[2048];
	vsnprintf(line, sizeof line, format, arguments);
	snprintf(line + strlen(line), sizeof line - strlen(line), "%s", ending);
	for (char *at = line; *at; at++)
		if (iscntrl((unsigned char)*at))
			*at = '?';
	if (redirection)
		redirection(line);
	else
		print_or_count(line);
}

void log_line(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	write_line(format, arguments, "");
	va_end(arguments);
}

void log_sparingly(const char *format, va_list arguments)
{
	static struct spell spells[MAX_FORMATS];
	struct spell *spell = spells;
	while (spell->format && spell->format != format && spell < spells + MAX_FORMATS - 1)
		spell++;
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	if (!spell->format || now_ns - spell->start_ns >= SPELL_NS)
		*spell = (struct spell){ format, now_ns, 0 };
	if (++spell->lines <= LINES_PER_SPELL)
		write_line(format, arguments,
			   spell->lines == LINES_PER_SPELL
				   ? " (more of these are only counted, for a minute)"
				   : "");
}

void log_trouble(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	log_sparingly(format, arguments);
	va_end(arguments);
}

void log_redirect(void (*take_line)(const char *line))
{
	redirection = take_line;
}
