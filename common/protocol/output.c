#include "common/protocol/output.h"

#include "common/clock.h"
#include "common/protocol/paths.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MAX_LINKS = 40, LEAST_ROOM = 16 * 1024 };

static bool expand(const char *pattern, const char *program, int pid, char *out, size_t room)
{
	for (const char *at = pattern; *at; at++) {
		char field[UTC_STAMP_SIZE] = { *at };
		const char *text = field;
		if (*at == '%' && at[1] && strchr("ept%", at[1])) {
			at++;
			if (*at == 'e')
				text = program;
			else if (*at == 'p')
				snprintf(field, sizeof field, "%d", pid);
			else if (*at == 't')
				utc_stamp(clock_ns(CLOCK_REALTIME) / SECOND_NS, field);
		}
		size_t length = strlen(text);
		if (length >= room)
			return false;
		memcpy(out, text, length + 1);
		out += length;
		room -= length;
	}
	return true;
}

static bool make_absolute(const char *pattern, const char *program, int pid, char path[PATH_MAX],
			  struct error *err)
{
	size_t used = 0;
	if (pattern[0] != '/') {
		if (!getcwd(path, PATH_MAX - 1))
			return error_from_errno(err, errno, "cannot write %s in the current folder",
						pattern);
		used = strlen(path);
		if (used > 1)
			path[used++] = '/';
	}
	path[used] = '\0';
	return expand(pattern, program, pid, path + used, PATH_MAX - used) ||
	       error_set(err, "the path %.200s... is too long", pattern);
}

/* Where a path ends, once its symlinks have been followed. */
struct end {
	char path[PATH_MAX];
	struct stat file, folder;
	struct statfs system;
	bool exists;
	int folder_refusal; /* An errno, if files cannot be made there. */
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The folder gets its real name, for /proc/self/cwd is another one to the collector. One in another
 * process's root has no real name here, and keeps the one it was given. */
static bool examine_folder(struct end *end)
{
	char real[PATH_MAX], *name = strrchr(end->path, '/') + 1, first = *name;
	struct stat named;
	*name = '\0';
	bool is_there = stat(end->path, &end->folder) == 0 && statfs(end->path, &end->system) == 0;
	end->folder_refusal = !is_there || access(end->path, W_OK | X_OK) != 0 ? errno : 0;
	bool has_real_name = is_there && realpath(end->path, real) && stat(real, &named) == 0 &&
			     is_same_file(&named, &end->folder);
	*name = first;
	size_t length = has_real_name && real[1] ? strlen(real) : 0;
	if (has_real_name && length + 1 + strlen(name) < PATH_MAX) {
		memmove(end->path + length + 1, name, strlen(name) + 1);
		memcpy(end->path, real, length);
		end->path[length] = '/';
	}
	return is_there;
}

/* It stops at a link in /proc, which stands for an open file. Fails with errno. */
static bool find_end(struct end *end)
{
	for (int links = 0; links < MAX_LINKS && examine_folder(end); links++) {
		end->exists = lstat(end->path, &end->file) == 0;
		if (!end->exists)
			return errno == ENOENT && end->system.f_type != PROC_SUPER_MAGIC;
		if (!S_ISLNK(end->file.st_mode) || end->system.f_type == PROC_SUPER_MAGIC)
			return true;
		char target[PATH_MAX] = "", *name = strrchr(end->path, '/') + 1;
		if (readlink(end->path, target, sizeof target - 1) < 0)
			return false;
		name = target[0] == '/' ? end->path : name;
		errno = ENAMETOOLONG;
		if (strlen(target) >= PATH_MAX - (size_t)(name - end->path))
			return false;
		memcpy(name, target, strlen(target) + 1);
		errno = ELOOP;
	}
	return false;
}

static bool is_program(const char *path)
{
	char start[SELFMAG] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool is_read = fd >= 0 && read(fd, start, sizeof start) > 0;
	if (fd >= 0)
		close(fd);
	return is_read && (memcmp(start, ELFMAG, SELFMAG) == 0 || memcmp(start, "#!", 2) == 0);
}

/* NULL if the file can be made, or replaced by renaming. */
static const char *find_obstacle(const struct end *end)
{
	uid_t user = geteuid();
	uint64_t blocks = user == 0 ? end->system.f_bfree : end->system.f_bavail;
	if (end->exists && is_program(end->path))
		return "it is a program, which would be lost";
	if (end->exists && end->folder.st_mode & S_ISVTX && user != 0 && user != end->file.st_uid &&
	    user != end->folder.st_uid)
		return "it belongs to another user";
	if ((end->system.f_blocks && blocks * end->system.f_bsize < LEAST_ROOM) ||
	    (end->system.f_files && !end->system.f_ffree))
		return "its disk is full";
	return NULL;
}

/* A descriptor of our own is copied: opening it anew would start a file over, and fail for a
 * socket. */
static int open_stream(const struct end *end)
{
	struct stat own;
	bool is_own = false;
	for (int i = 0; i < 2 && !is_own; i++)
		is_own = stat(i ? "/proc/thread-self/fd" : "/proc/self/fd", &own) == 0 &&
			 is_same_file(&own, &end->folder);
	return is_own ? fcntl(atoi(strrchr(end->path, '/') + 1), F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
		      : open(end->path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

static bool take_stream(int stream, struct output *out, struct error *err)
{
	if (stream < 0)
		return error_from_errno(err, errno, "cannot write %s", out->path);
	if ((fcntl(stream, F_GETFL) & O_ACCMODE) == O_RDONLY) {
		close(stream);
		return error_set(err, "cannot write %s: it is open only for reading", out->path);
	}
	out->stream = stream;
	out->is_stream = true;
	return true;
}

bool output_open(const char *pattern, const char *program, int pid, struct output *out,
		 struct error *err)
{
	out->stream = -1;
	out->is_stream = false;
	bool is_standard = strcmp(pattern, "-") == 0;
	if (!make_absolute(is_standard ? "/dev/stdout" : pattern, program, pid, out->path, err))
		return false;
	if (is_standard)
		return take_stream(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), out,
				   err);

	struct end end;
	struct stat file;
	memcpy(end.path, out->path, PATH_MAX);
	/* The first has the kernel's own refusals, as of a stranger's symlink in /tmp. */
	bool exists = stat(out->path, &file) == 0;
	if ((!exists && errno != ENOENT) || !find_end(&end))
		return error_from_errno(err, errno, "cannot write %s", out->path);
	if (exists && S_ISDIR(file.st_mode))
		return error_set(err, "cannot write %s: it is a folder", out->path);
	bool is_file = !exists || S_ISREG(end.file.st_mode);
	/* Opening a FIFO would wait for its reader, so that is left until the end. */
	if (!is_file && !S_ISFIFO(end.file.st_mode))
		return take_stream(open_stream(&end), out, err);
	if (is_file && find_obstacle(&end))
		return error_set(err, "cannot write %s: %s", out->path, find_obstacle(&end));
	if (exists && access(end.path, W_OK) != 0)
		return error_from_errno(err, errno, "cannot write %s", out->path);
	if (is_file && end.folder_refusal)
		return error_from_errno(err, end.folder_refusal, "cannot write %s", out->path);
	memcpy(out->path, end.path, PATH_MAX);
	return true;
}
