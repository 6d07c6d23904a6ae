#include "cli/record/output.h"

#include "common/cleanup.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const struct stat *file, const char *path)
{
	struct stat other;
	return stat(path, &other) == 0 && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

static bool holds_something_else(const char *path)
{
	char start[2];
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	return read(fd, start, sizeof start) == sizeof start && memcmp(start, "\x1f\x8b", 2) != 0;
}

bool output_check_for_profile(const struct output *output, char *const *command, struct error *err)
{
	struct stat file;
	if (output->stream >= 0)
		return !isatty(output->stream) ||
		       error_set(err, "a profile is not written to a terminal; send it to a file "
				      "or a pipe");
	if (stat(output->path, &file) != 0 || !S_ISREG(file.st_mode))
		return true;
	for (; command && *command; command++)
		if (is_same_file(&file, *command) && holds_something_else(output->path))
			return error_set(
				err, "cannot write %s: the command names it, and it would be lost",
				output->path);
	return true;
}

bool output_takes_standard_output(const char *path)
{
	struct stat standard;
	return strcmp(path, "-") == 0 ||
	       (fstat(STDOUT_FILENO, &standard) == 0 && !S_ISCHR(standard.st_mode) &&
		is_same_file(&standard, path));
}
