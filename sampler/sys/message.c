#include "sampler/sys/message.h"

#include "common/numbers.h"
#include "sampler/sys/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

static char terminal[64];

static void write_line(long fd, const char *lead, const char *text)
{
	static char line[1200]; /* The stack may be a small alternate one. */
	const char *parts[] = { "sleepy: ", lead, text };
	size_t length = 0;
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		for (const char *at = parts[i]; *at && length + 1 < sizeof line; at++)
			line[length++] = (unsigned char)*at < ' ' || *at == '\x7f' ? '?' : *at;
	line[length++] = '\n';

	/* A reader that has gone must not kill the program. */
	signal_bits broken_pipe = signal_bit(SIGPIPE), mask = kernel_mask(SIG_BLOCK, broken_pipe);
	if (kernel_call(write, fd, line, length) == -EPIPE)
		kernel_call(rt_sigtimedwait, &broken_pipe, NULL, &(struct timespec){ 0 },
			    sizeof broken_pipe);
	kernel_mask(SIG_SETMASK, mask);
}

void message_print(const char *format, ...)
{
	struct error text;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text.message, sizeof text.message, format, arguments);
	va_end(arguments);
	write_line(STDERR_FILENO, "", text.message);
}

static long ask_if_terminal(void)
{
	struct termios modes;
	return kernel_call(ioctl, STDERR_FILENO, TCGETS, &modes);
}

void message_remember_terminal(void)
{
	if (ask_if_terminal() == 0)
		kernel_call(readlinkat, AT_FDCWD, "/proc/self/fd/2", terminal, sizeof terminal - 1);
}

void message_print_at_exit(bool only_on_terminal, const char *lead, const char *text)
{
	long answer = ask_if_terminal();
	if (answer == -EBADF && terminal[0]) {
		long fd = kernel_call(openat, AT_FDCWD, terminal, O_WRONLY | O_NOCTTY | O_CLOEXEC);
		write_line(fd, lead, text);
		kernel_call(close, fd);
	} else if (answer == 0 || !only_on_terminal) {
		write_line(STDERR_FILENO, lead, text);
	}
}
