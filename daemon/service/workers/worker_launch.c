#include "daemon/service/workers/worker_launch.h"

#include "common/cleanup.h"
#include "common/numbers.h"
#include "common/os/fd_passing.h"
#include "common/os/memfd.h"
#include "daemon/collector/target/served_user.h"
#include "daemon/service/workers/broker_process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* The connections that wait for a worker hold descriptors, like those in the listener's queue; see
 * LISTEN_BACKLOG. The kernel doubles this, and charges most of a kilobyte for each. */
enum { QUEUE_BYTES = 96 * 1024 };

/* A worker's first message. Its groups, of which there may be 65,536, come in a file beside it. */
struct first_message {
	struct user user;
	int64_t max_memory;
};

static struct bytes group_bytes(const struct rights *rights)
{
	return (struct bytes){ (uint8_t *)rights->groups.items,
			       rights->groups.count * sizeof(gid_t) };
}

struct rights rights_copy(const struct rights *rights)
{
	struct rights copy = { .user = rights->user };
	ARRAY_FOREACH(group, rights->groups)
		ARRAY_PUSH(copy.groups, *group);
	return copy;
}

bool rights_equal(const struct rights *left, const struct rights *right)
{
	struct bytes a = group_bytes(left), b = group_bytes(right);
	return left->user.uid == right->user.uid && left->user.gid == right->user.gid &&
	       a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

void rights_free(struct rights *rights)
{
	free(rights->groups.items);
}

bool rights_for_user(struct user user, struct rights *out, struct error *err)
{
	*out = (struct rights){ .user = user.uid == geteuid() ? user_self() : user };
	return user.uid == geteuid() || (geteuid() == 0 && user.uid != (uid_t)-1) ||
	       error_set(err, "it belongs to user %u, and this collector serves user %u", user.uid,
			 geteuid());
}

bool rights_for_client(int connection, struct rights *out, struct error *err)
{
	struct ucred peer = socket_peer(connection);
	if (!rights_for_user((struct user){ peer.uid, peer.gid }, out, err))
		return false;
	socklen_t size = 0; /* Given too little room, the kernel tells how much it needs. */
	if (peer.uid != geteuid())
		getsockopt(connection, SOL_SOCKET, SO_PEERGROUPS, NULL, &size);
	if (size == 0)
		return true;
	out->groups.items =
		array_make_room(NULL, &out->groups.capacity, size / sizeof(gid_t), sizeof(gid_t));
	if (getsockopt(connection, SOL_SOCKET, SO_PEERGROUPS, out->groups.items, &size) == 0)
		out->groups.count = size / sizeof(gid_t);
	return true;
}

static _Noreturn void become_worker(int socket, bool is_guest)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setsid(); /* Ctrl-C is for the supervisor, and its terminal is not for users. */
	dup2(socket, WORKER_SOCKET_FD);
	fcntl(WORKER_SOCKET_FD, F_SETFD, 0);
	int nowhere = open("/dev/null", O_RDWR);
	for (int fd = 0; fd <= (is_guest ? STDERR_FILENO : STDOUT_FILENO); fd++)
		dup2(nowhere, fd);
	closefrom(WORKER_SOCKET_FD + 1);

	char *arguments[] = { "sleepyd", WORKER_FLAG, NULL }, *nothing[] = { NULL };
	/* The first is still this version after an upgrade. */
	const char *programs[] = { "/proc/self/exe", (const char *)getauxval(AT_EXECFN) };
	for (size_t i = 0; i < COUNT_OF(programs); i++)
		execve(programs[i], arguments, is_guest ? nothing : environ);
	_exit(1);
}

static bool send_worker_config(int socket, const struct rights *rights, int64_t max_memory,
			       struct error *err)
{
	AUTO_CLOSE int groups = rights->groups.count ? memory_file_create() : -1;
	if (rights->groups.count && !memory_file_fill(groups, group_bytes(rights), err))
		return error_prefix(err, "cannot start a worker");
	struct first_message message = { rights->user, max_memory };
	return send_with_fd(socket, &message, sizeof message, groups) ||
	       error_from_errno(err, errno, "cannot start a worker");
}

bool worker_launch(const struct rights *rights, int64_t max_memory, pid_t *pid, int *socket,
		   struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_from_errno(err, errno, "cannot start a worker");
	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	setsockopt(ours, SOL_SOCKET, SO_SNDBUF, &(int){ QUEUE_BYTES }, sizeof(int));
	if (!send_worker_config(ours, rights, max_memory, err))
		return false;
	*pid = fork();
	if (*pid == 0)
		become_worker(theirs, rights->user.uid != geteuid());
	if (*pid < 0)
		return error_from_errno(err, errno, "cannot start a worker");
	*socket = take_fd(&ours);
	return true;
}

bool worker_read_config(struct worker_config *out, struct error *err)
{
	struct first_message message;
	AUTO_CLOSE int file = -1;
	if (receive_with_fd(WORKER_SOCKET_FD, &message, sizeof message, MSG_DONTWAIT, &file) !=
	    sizeof message)
		return error_set(err, WORKER_FLAG " is for sleepyd alone");
	struct bytes groups = { 0 };
	if (file >= 0 && !memory_file_read(file, &groups, err))
		return false;
	size_t count = groups.size / sizeof(gid_t);
	*out = (struct worker_config){ { message.user, { (gid_t *)groups.data, count, count } },
				       message.max_memory };
	return true;
}

bool worker_take_up_rights(const struct worker_config *worker_config, struct error *err)
{
	prctl(PR_SET_NAME, "sleepyd");
	if (chdir("/") != 0)
		return error_from_errno(err, errno, "cannot enter /");
	const struct rights *rights = &worker_config->rights;
	served_user_set(rights->user.uid);
	if (geteuid() == 0 && !broker_start(rights->user, err))
		return false;
	if (rights->user.uid == 0)
		return user_leave_root(err);
	if (rights->user.uid != geteuid() && worker_config->max_memory)
		setrlimit(RLIMIT_DATA,
			  &(struct rlimit){ worker_config->max_memory, worker_config->max_memory });
	return user_become_with_groups(rights->user, rights->groups.items, rights->groups.count,
				       err);
}
