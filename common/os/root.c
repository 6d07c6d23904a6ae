#include "common/os/root.h"

#include "common/cleanup.h"
#include "common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>

int root_open(int root, const char *path, int flags)
{
	if (root == OWN_ROOT)
		return open(path, flags);
	struct open_how how = { .flags = flags, .resolve = RESOLVE_IN_ROOT };
	int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
	/* Linux has it from 5.6, and a sandbox may refuse it. */
	return fd >= 0 || (errno != ENOSYS && errno != EPERM && errno != EAGAIN)
		       ? fd
		       : openat(root, path + strspn(path, "/"), flags);
}

char *root_real_path(int root, const char *path)
{
	if (root == OWN_ROOT)
		return realpath(path, NULL);
	AUTO_CLOSE int fd = root_open(root, path, O_PATH | O_CLOEXEC);
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
	char target[PATH_MAX];
	ssize_t length = readlink(link, target, sizeof target);
	return length > 0 ? xstrndup(target, length) : NULL;
}

int reopen_fd(int fd, int flags)
{
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
	return open(link, flags);
}
