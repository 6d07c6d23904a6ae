#include "sampler/sys/proc_file.h"

#include "sampler/sys/kernel.h"

#include <fcntl.h>
#include <string.h>

void proc_path(char path[PROC_PATH_SIZE], const char *before, unsigned number, const char *after)
{
	size_t length = strlen(before), digits = 1;
	memcpy(path, before, length + 1);
	for (unsigned rest = number; (rest /= 10);)
		digits++;
	memcpy(path + length + digits, after, strlen(after) + 1);
	for (; digits; number /= 10)
		path[length + --digits] = (char)('0' + number % 10);
}

enum comparison { UNREADABLE, EQUAL, DIFFERENT };

static enum comparison compare(const char *path, const char *text)
{
	char found[64] = "";
	long fd = kernel_call(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return UNREADABLE;
	long size = kernel_call(read, fd, found, sizeof found);
	kernel_call(close, fd);
	if (size < 0)
		return UNREADABLE;
	return (size_t)size == strlen(text) && memcmp(found, text, size) == 0 ? EQUAL : DIFFERENT;
}

bool proc_file_is(const char *path, const char *text)
{
	return compare(path, text) == EQUAL;
}

bool proc_file_differs(const char *path, const char *text)
{
	return compare(path, text) == DIFFERENT;
}
