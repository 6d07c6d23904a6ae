#include "common/file.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>

enum { READ_SIZE = 64 * 1024, TEMPORARY_NAME_TRIES = 100, MAX_LINKS = 40 };

static bool too_large(const char *path, size_t limit, struct error *err)
{
	return error_set(err, "%s: larger than the limit of %zu bytes", path, limit);
}

bool file_read(const char *path, size_t limit, struct bytes *out, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct stat file;
	if (fd < 0 || fstat(fd, &file) < 0)
		return error_from_errno(err, errno, "cannot open %s", path);
	if ((uint64_t)file.st_size > limit)
		return too_large(path, limit, err);

	size_t size = 0, capacity = 0;
	AUTO_FREE uint8_t *data = array_make_room(NULL, &capacity, file.st_size + READ_SIZE, 1);
	for (;;) {
		data = array_make_room(data, &capacity, size + READ_SIZE, 1);
		ssize_t count = TEMP_FAILURE_RETRY(read(fd, data + size, READ_SIZE));
		if (count < 0)
			return error_from_errno(err, errno, "cannot read %s", path);
		if (count == 0)
			break;
		size += count;
		if (size > limit)
			return too_large(path, limit, err);
	}
	*out = (struct bytes){ TAKE(data), size };
	return true;
}

int file_write_all(int fd, struct bytes content)
{
	for (size_t done = 0; done < content.size;) {
		ssize_t count = write(fd, content.data + done, content.size - done);
		if (count >= 0)
			done += count;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

/* Returns 0, or the errno of the first failure. */
static int write_and_close(int fd, struct bytes content, enum file_flags flags)
{
	int code = file_write_all(fd, content);
	/* EINVAL: a pipe or a device, which has nothing to sync. */
	if (!code && flags & FILE_SYNCED && fdatasync(fd) < 0 && errno != EINVAL)
		code = errno;
	if (close(fd) < 0 && !code)
		code = errno;
	return code;
}

static mode_t mode_for(enum file_flags flags)
{
	return flags & FILE_SHARED ? 0666 : 0600;
}

/* The group's rights are not handed to another group. */
static void take_rights_of(int fd, const struct stat *old)
{
	bool has_group =
		fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, -1, old->st_gid) == 0;
	fchmod(fd, old->st_mode & (has_group ? ACCESSPERMS : ACCESSPERMS & ~S_IRWXG));
}

/* In a folder such as /tmp, a stranger may have put it there to be given the new one. */
static bool is_planted(const char *path, const struct stat *old)
{
	AUTO_FREE char *folder = xasprintf("%.*s.", (int)(text_base_name(path) - path), path);
	struct stat holder;
	return old->st_uid != geteuid() &&
	       (stat(folder, &holder) != 0 ||
		(holder.st_mode & S_ISVTX && holder.st_uid != old->st_uid));
}

static int write_through(const char *path, struct bytes content, enum file_flags flags)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, mode_for(flags));
	return fd < 0 ? errno : write_and_close(fd, content, flags);
}

/* Not mkstemp, whose mode cannot be left to the umask. */
static int replace(const char *path, struct bytes content, enum file_flags flags)
{
	int folder_length = text_base_name(path) - path;
	struct stat old;
	bool keeps_rights = lstat(path, &old) == 0 && !is_planted(path, &old);
	for (int tries = 0; tries < TEMPORARY_NAME_TRIES; tries++) {
		AUTO_FREE char *temporary =
			xasprintf("%.*s.sleepy-%d-%" PRIx64 ".tmp", folder_length, path, getpid(),
				  scramble(clock_ns(CLOCK_MONOTONIC) + tries));
		int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			      keeps_rights ? 0600 : mode_for(flags));
		if (fd < 0 && errno == EEXIST)
			continue;
		if (fd < 0)
			return errno;
		if (keeps_rights)
			take_rights_of(fd, &old);
		int code = write_and_close(fd, content, flags);
		if (!code && rename(temporary, path) < 0)
			code = errno;
		if (code)
			unlink(temporary);
		return code;
	}
	return EEXIST;
}

/* Where a symlink points. NULL for one that only the kernel may follow: those in /proc stand for
 * open files, and a stranger's in a shared folder is subject to fs.protected_symlinks. */
static char *link_target(const char *path, const struct stat *link)
{
	int folder_length = text_base_name(path) - path;
	AUTO_FREE char *folder = xasprintf("%.*s.", folder_length, path);
	struct statfs system;
	struct stat holder;
	if (statfs(folder, &system) < 0 || system.f_type == PROC_SUPER_MAGIC ||
	    stat(folder, &holder) < 0 || (holder.st_mode & S_ISVTX && link->st_uid != geteuid()))
		return NULL;
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof target);
	if (length <= 0)
		return NULL;
	return xasprintf("%.*s%.*s", target[0] == '/' ? 0 : folder_length, path, (int)length,
			 target);
}

/* The regular file, present or not, that `path` leads to; NULL if it leads to something else. */
static char *replaceable_file(const char *path)
{
	AUTO_FREE char *current = xstrdup(path);
	for (int links = 0; current && links < MAX_LINKS; links++) {
		struct stat file;
		if (lstat(current, &file) < 0 || S_ISREG(file.st_mode))
			return TAKE(current);
		char *next = S_ISLNK(file.st_mode) ? link_target(current, &file) : NULL;
		free(current);
		current = next;
	}
	return NULL;
}

bool file_write(const char *path, struct bytes content, enum file_flags flags, struct error *err)
{
	AUTO_FREE char *target = replaceable_file(path);
	int code = target ? replace(target, content, flags) : write_through(path, content, flags);
	return !code || error_from_errno(err, code, "cannot write %s", path);
}
