#include "service/worker_launch.h"

#include "common/cleanup.h"
#include "common/numbers.h"
#include "daemon/namer.h"
#include "daemon/passing.h"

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

bool rights_for_user(struct user user, struct rights *out, struct error *err)
{
	memset(out, 0, sizeof *out);
	out->user = user.uid == geteuid() ? user_self() : user;
	return user.uid == geteuid() || (geteuid() == 0 && user.uid != (uid_t)-1) ||
	       error_set(err, "it belongs to user %u, and this collector serves user %u", user.uid,
			 geteuid());
}

bool rights_for_client(int connection, struct rights *out, struct error *err)
{
	struct ucred peer = socket_peer(connection);
	if (!rights_for_user((struct user){ peer.uid, peer.gid }, out, err))
		return false;
	socklen_t size = sizeof out->groups;
	if (peer.uid != geteuid() &&
	    getsockopt(connection, SOL_SOCKET, SO_PEERGROUPS, out->groups, &size) == 0)
		out->group_count = size / sizeof *out->groups;
	return true;
}

static _Noreturn void become_worker(int socket, bool is_guest)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setsid(); /* Ctrl-C is for the front, and its terminal is not for users. */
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

bool worker_launch(const struct rights *rights, int64_t max_memory, pid_t *pid, int *socket,
		   struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_from_errno(err, errno, "cannot start a worker");
	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	setsockopt(ours, SOL_SOCKET, SO_SNDBUF, &(int){ QUEUE_BYTES }, sizeof(int));
	struct commission commission = { *rights, max_memory };
	*pid = send_with_fd(ours, &commission, sizeof commission, -1) ? fork() : -1;
	if (*pid == 0)
		become_worker(theirs, rights->user.uid != geteuid());
	if (*pid < 0)
		return error_from_errno(err, errno, "cannot start a worker");
	*socket = take_fd(&ours);
	return true;
}

/* Where there is no such user, as in a small user namespace, there is no real root either. */
static bool confine_symboliser(void)
{
	struct error err;
	return user_become(user_without_rights(), &err) ||
	       (geteuid() == 0 && (errno == EINVAL || errno == EPERM));
}

bool worker_read_commission(struct commission *out, struct error *err)
{
	return recv(WORKER_SOCKET_FD, out, sizeof *out, MSG_DONTWAIT) == sizeof *out ||
	       error_set(err, WORKER_FLAG " is for sleepyd alone");
}

bool worker_take_up_rights(const struct commission *commission, struct error *err)
{
	prctl(PR_SET_NAME, "sleepyd");
	if (chdir("/") != 0)
		return error_from_errno(err, errno, "cannot enter /");
	const struct rights *rights = &commission->rights;
	if (rights->user.uid == 0) {
		namer_set_confinement(confine_symboliser);
		return user_keep_only_reading(err);
	}
	if (rights->user.uid != geteuid() && commission->max_memory)
		setrlimit(RLIMIT_DATA,
			  &(struct rlimit){ commission->max_memory, commission->max_memory });
	return user_become_with_groups(rights->user, rights->groups,
				       MIN(rights->group_count, MAX_GROUPS), err);
}
