#include "cli/status_query.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/os/fd_passing.h"
#include "common/protocol/sockets.h"
#include "common/protocol/status.h"
#include "common/text.h"

#include <errno.h>
#include <string.h>
#include <sys/un.h>

enum { TIMEOUT_SECONDS = 10 };

/* Returns -1 with errno set. */
static int dial(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	errno = ENAMETOOLONG;
	if (strlen(path) >= sizeof address.sun_path)
		return -1;
	memcpy(address.sun_path, path, strlen(path));
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct timeval timeout = { TIMEOUT_SECONDS, 0 };
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
	return connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ? take_fd(&fd) : -1;
}

static bool ask(int fd, const char *path, json_t **out, struct error *err)
{
	struct wire_status question = { { .size = sizeof question, .type = WIRE_STATUS },
					WIRE_MAGIC };
	AUTO_CLOSE int file = -1;
	AUTO_FREE char *text = xcalloc(1, MAX_STATUS_MESSAGE + 1);
	errno = 0;
	if (!send_with_fd(fd, &question, sizeof question, -1) ||
	    receive_with_fd(fd, text, MAX_STATUS_MESSAGE, 0, &file) <= 0)
		return error_set(err,
				 errno == EAGAIN
					 ? "the collector on %s does not answer; it may be stopped"
					 : "the collector on %s refused to answer",
				 path);
	json_t *status = file >= 0 ? json_loadfd(file, 0, NULL) : json_loads(text, 0, NULL);
	if (!json_is_object(status)) {
		json_decref(status);
		return error_set(err, "what listens on %s is not sleepyd", path);
	}
	AUTO_FREE char *clean = text_as_utf8(path);
	json_object_set_new(status, "socket", json_string(clean));
	*out = status;
	return true;
}

bool status_query(const char *socket, json_t **out, struct error *err)
{
	AUTO(collector_sockets_free)
	struct collector_sockets sockets = collector_sockets_list(socket);
	for (size_t i = 0; i < sockets.count; i++) {
		AUTO_CLOSE int fd = dial(sockets.paths[i]);
		if (fd >= 0)
			return ask(fd, sockets.paths[i], out, err);
	}
	const char *last = sockets.paths[sockets.count - 1];
	if (errno != ENOENT && errno != ECONNREFUSED)
		return error_from_errno(err, errno, "cannot connect to %s", last);
	return error_set(err, "no collector is listening on %s%s%s; start sleepyd",
			 sockets.count > 1 ? sockets.paths[0] : "", sockets.count > 1 ? " or " : "",
			 last);
}
