#include "daemon/service/workers/broker_process.h"

#include "common/cleanup.h"
#include "common/hash_table.h"
#include "common/os/broker.h"
#include "common/os/fd_passing.h"
#include "common/os/memfd.h"
#include "common/os/proc_status.h"
#include "common/os/resource_limit.h"
#include "common/os/root.h"
#include "daemon/service/rendezvous_reader.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>

enum { CHANNEL = 3, FOR_READING = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY };

struct process {
	int pid;
	int folder; /* Its own in /proc, which never becomes that of a later process. */
	UT_hash_handle hh;
};

static uid_t user;
static struct process *processes;

static int refuse(void)
{
	errno = EACCES;
	return -1;
}

static struct process *find(int pid)
{
	struct process *process;
	HASH_FIND_INT(processes, &pid, process);
	return process;
}

static void release(struct process *process)
{
	if (!process)
		return;
	HASH_DEL(processes, process);
	close(process->folder);
	free(process);
}

/* The kernel gives the files of a process to root when it is not dumpable. This is asked after each
 * reading, since a set-user-ID program may have taken its place since the opening. */
static bool is_still_users(int folder, const char *path)
{
	struct stat status;
	return user == 0 ||
	       (fstatat(folder, path, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_uid == user);
}

/* Capabilities in a container's own user namespace are none outside it. */
static bool has_only_users_rights(int folder)
{
	AUTO_CLOSE int file = openat(folder, "status", FOR_READING);
	struct proc_status status;
	struct stat its, ours;
	return proc_status_read_file(file, &status, NULL) && status.user.real == user &&
	       status.user.effective == user && status.user.saved == user &&
	       status.group.real == status.group.effective &&
	       status.group.real == status.group.saved &&
	       (!status.capabilities ||
		(fstatat(folder, "ns/user", &its, 0) == 0 &&
		 stat("/proc/self/ns/user", &ours) == 0 && its.st_ino != ours.st_ino));
}

static int take(int pid)
{
	release(find(pid));
	AUTO_FREE char *path = xasprintf("/proc/%d", pid);
	AUTO_CLOSE int folder = open(path, O_PATH | O_CLOEXEC);
	if (folder < 0 || !rendezvous_find(pid) || (user != 0 && !has_only_users_rights(folder)))
		return refuse();
	struct process *process = xcalloc(1, sizeof *process);
	*process = (struct process){ .pid = pid, .folder = take_fd(&folder) };
	HASH_ADD_INT(processes, pid, process);
	return 0;
}

static char *path_of(int tid, const char *name)
{
	return tid ? xasprintf("task/%d/%s", tid, name) : xstrdup(name);
}

static int open_entry(const struct process *process, int tid, const char *name)
{
	/* From "task" on they are public, unless /proc is mounted with hidepid. */
	static const char *const names[] = { "mem",  "exe",    "root",	    "task",
					     "stat", "status", "schedstat", "comm" };
	enum { FIRST_PUBLIC = 3 };
	size_t index = 0;
	while (index < COUNT_OF(names) && strcmp(name, names[index]) != 0)
		index++;
	if (!process || index == COUNT_OF(names))
		return refuse();
	AUTO_FREE char *path = path_of(tid, name);
	AUTO_CLOSE int fd =
		openat(process->folder, path, strcmp(name, "root") == 0 ? O_PATH : FOR_READING);
	if (fd >= 0 && index < FIRST_PUBLIC && !is_still_users(process->folder, path))
		return refuse();
	return take_fd(&fd);
}

/* The kernel checks the reader of this file, not its opener. */
static int read_call(const struct process *process, int tid, struct broker_reply *reply)
{
	if (!process)
		return refuse();
	AUTO_FREE char *path = path_of(tid, "syscall");
	AUTO_CLOSE int fd = openat(process->folder, path, FOR_READING);
	char text[sizeof reply->text] = "";
	if (fd < 0 || read(fd, text, sizeof text - 1) < 0)
		return -1;
	if (!is_still_users(process->folder, path))
		return refuse();
	memcpy(reply->text, text, sizeof text);
	return 0;
}

static bool is_code(int fd)
{
	Elf64_Ehdr header;
	return pread(fd, &header, sizeof header, 0) == sizeof header &&
	       memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
	       (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

static int open_code(int pid, const char *path)
{
	AUTO_CLOSE int root = pid ? open_entry(find(pid), 0, "root") : OWN_ROOT;
	if (user != 0 || (pid && root < 0))
		return refuse();
	bool is_jit_map = fnmatch("/tmp/perf-[0-9]*.map", path, FNM_PATHNAME) == 0;
	AUTO_CLOSE int handle = root_open(root, path, O_PATH | (is_jit_map ? O_NOFOLLOW : 0));
	struct stat status;
	if (handle < 0 || fstat(handle, &status) != 0)
		return -1;
	AUTO_CLOSE int fd = S_ISREG(status.st_mode) ? reopen_fd(handle, FOR_READING) : refuse();
	return fd < 0 || is_jit_map || is_code(fd) ? take_fd(&fd) : refuse();
}

static void answer(const struct broker_request *request, int sent)
{
	struct broker_reply reply = { 0 };
	AUTO_CLOSE int fd = -1;
	int result = -1;
	errno = EINVAL;
	switch (request->action) {
	case BROKER_TAKE:
		result = take(request->pid);
		break;
	case BROKER_RELEASE:
		release(find(request->pid));
		return;
	case BROKER_OPEN_ENTRY:
		result = fd = open_entry(find(request->pid), request->tid, request->text);
		break;
	case BROKER_READ_CALL:
		result = read_call(find(request->pid), request->tid, &reply);
		break;
	case BROKER_OPEN_CODE:
		result = fd = open_code(request->pid, request->text);
		break;
	case BROKER_OPEN_HANDLE:
		result = fd = user == 0 ? memory_file_open_handle(sent, user) : refuse();
		break;
	}
	reply.error = result < 0 ? errno : 0;
	if (!send_with_fd(CHANNEL, &reply, sizeof reply, fd)) /* The worker must not wait. */
		send_with_fd(CHANNEL, &(struct broker_reply){ .error = errno }, sizeof reply, -1);
}

/* It ends with the worker's end of the socket. */
static _Noreturn void serve(int channel, struct user served)
{
	dup2(channel, CHANNEL);
	closefrom(CHANNEL + 1);
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "sleepyd-broker");
	raise_limit(RLIMIT_NOFILE);
	user = served.uid;
	if (!user_keep_only_reading(served, &(struct error){ 0 }))
		_exit(1);
	for (struct broker_request request;;) {
		AUTO_CLOSE int sent = -1;
		ssize_t size = receive_with_fd(CHANNEL, &request, sizeof request, 0, &sent);
		if (size <= (ssize_t)offsetof(struct broker_request, text))
			_exit(0);
		((char *)&request)[size - 1] = '\0';
		answer(&request, sent);
	}
}

bool broker_start(struct user served, struct error *err)
{
	if (served.uid != 0 && !user_may_trace_all())
		return true;
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_from_errno(err, errno, "cannot start a broker");
	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	pid_t child = fork();
	if (child == 0)
		serve(theirs, served);
	if (child < 0)
		return error_from_errno(err, errno, "cannot start a broker");
	broker_connect(take_fd(&ours), child);
	return true;
}
