#include "daemon/service/supervisor/listener.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/protocol/paths.h"
#include "common/protocol/process_tree.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define SYSTEM_SOCKET_FOLDER "/run/sleepy"

static struct stat bound;

static int create_socket(void)
{
	return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static bool clear_the_way(const struct sockaddr_un *address, struct error *err)
{
	const char *path = address->sun_path;
	struct stat status;
	if (lstat(path, &status) != 0)
		return true;
	if (!S_ISSOCK(status.st_mode))
		return error_set(err, "%s exists and is not a socket", path);
	AUTO_CLOSE int probe = create_socket();
	int refusal = connect(probe, (const struct sockaddr *)address, sizeof *address) ? errno : 0;
	if (refusal == EACCES)
		return error_set(err, "%s belongs to user %u; choose another --socket", path,
				 status.st_uid);
	if (refusal != ECONNREFUSED)
		return error_set(err,
				 "%s is in use; stop the collector that listens there, or choose "
				 "another --socket",
				 path);
	return unlink(path) == 0 ||
	       error_from_errno(err, errno, "cannot remove the stale socket %s", path);
}

static bool bind_for_clients(int fd, const struct sockaddr_un *address)
{
	mode_t mask = umask(0);
	if (strcmp(address->sun_path, SYSTEM_SOCKET) == 0)
		mkdir(SYSTEM_SOCKET_FOLDER, 0755);
	/* On Linux, the file gets the mode that the socket has when it is bound. */
	bool is_bound = fchmod(fd, geteuid() == 0 ? 0666 : 0600) == 0 &&
			bind(fd, (const struct sockaddr *)address, sizeof *address) == 0;
	umask(mask);
	return is_bound;
}

bool listener_open(const char *path, int *out, struct error *err)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	if (strlen(path) >= sizeof address.sun_path)
		return error_set(err, "socket path %s is longer than %zu bytes", path,
				 sizeof address.sun_path - 1);
	memcpy(address.sun_path, path, strlen(path));
	if (!clear_the_way(&address, err))
		return false;
	AUTO_CLOSE int fd = create_socket();
	if (fd < 0 || !bind_for_clients(fd, &address) || listen(fd, LISTEN_BACKLOG) != 0)
		return error_from_errno(err, errno, "cannot listen on %s", path);
	lstat(path, &bound);
	*out = take_fd(&fd);
	return true;
}

void listener_remove(const char *path)
{
	struct stat status;
	if (lstat(path, &status) == 0 && status.st_dev == bound.st_dev &&
	    status.st_ino == bound.st_ino)
		unlink(path);
}

char *listener_adopt(int fd)
{
	/* This makes us, not its creator, the peer that clients see, and name as their tracer. */
	listen(fd, LISTEN_BACKLOG);
	struct sockaddr_un address = { 0 };
	socklen_t size = sizeof address;
	getsockname(fd, (struct sockaddr *)&address, &size);
	return xstrndup(address.sun_path, sizeof address.sun_path);
}
