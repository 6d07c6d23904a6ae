#include "common/os/broker.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/hash_table.h"
#include "common/memory.h"
#include "common/os/fd_passing.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>

struct served {
	int pid, uses;
	UT_hash_handle hh;
};

static int channel = -1, broker;
static bool has_died, has_answered;
static struct served *served;
static struct broker_reply reply;

void broker_connect(int socket, int child)
{
	channel = socket;
	broker = child;
}

void broker_close(void)
{
	if (channel < 0)
		return;
	shutdown(channel, SHUT_RDWR);
	close_fd(&channel);
	waitpid(broker, NULL, 0);
}

bool broker_has_died(void)
{
	return has_died;
}

int64_t broker_cpu_ns(void)
{
	static int64_t cpu_ns;
	clockid_t clock;
	if (has_answered && clock_getcpuclockid(broker, &clock) == 0)
		cpu_ns = MAX(cpu_ns, clock_ns(clock));
	has_answered = false;
	return cpu_ns;
}

static bool tell(enum broker_action action, int pid, int tid, const char *text, int fd)
{
	static struct broker_request request;
	request.action = action;
	request.pid = pid;
	request.tid = tid;
	snprintf(request.text, sizeof request.text, "%s", text);
	size_t size = offsetof(struct broker_request, text) + strlen(request.text) + 1;
	if (channel < 0) {
		errno = EACCES;
		return false;
	}
	while (!send_with_fd(channel, &request, size, fd)) {
		has_died |= errno == EPIPE || errno == ECONNRESET;
		if (errno != EAGAIN)
			return false;
		poll(&(struct pollfd){ .fd = channel, .events = POLLOUT }, 1, -1);
	}
	return true;
}

static bool hear(int *fd)
{
	if (TEMP_FAILURE_RETRY(receive_with_fd(channel, &reply, sizeof reply, 0, fd)) <= 0) {
		has_died = true;
		reply.error = EPIPE;
	}
	has_answered = true;
	errno = reply.error;
	return !reply.error;
}

static bool ask(enum broker_action action, int pid, int tid)
{
	AUTO_CLOSE int none = -1;
	return tell(action, pid, tid, "", -1) && hear(&none);
}

static int ask_for_file(enum broker_action action, int pid, int tid, const char *text, int sent)
{
	int fd = -1;
	if (tell(action, pid, tid, text, sent) && hear(&fd) && fd < 0)
		errno = EMFILE;
	return fd;
}

static struct served *find(int pid)
{
	struct served *process;
	HASH_FIND_INT(served, &pid, process);
	return process;
}

bool broker_take(int pid)
{
	if (!ask(BROKER_TAKE, pid, 0)) /* Also if it is served: it may be another by now. */
		return false;
	struct served *process = find(pid);
	if (!process) {
		process = xcalloc(1, sizeof *process);
		process->pid = pid;
		HASH_ADD_INT(served, pid, process);
	}
	process->uses++;
	return true;
}

void broker_release(int pid)
{
	struct served *process = find(pid);
	if (!process || --process->uses)
		return;
	HASH_DEL(served, process);
	free(process);
	tell(BROKER_RELEASE, pid, 0, "", -1);
}

bool broker_serves(int pid)
{
	return find(pid);
}

int broker_open_entry(int pid, int tid, const char *name)
{
	return ask_for_file(BROKER_OPEN_ENTRY, pid, tid, name, -1);
}

bool broker_read_call(int pid, int tid, char *text, size_t size)
{
	return ask(BROKER_READ_CALL, pid, tid) && snprintf(text, size, "%s", reply.text) > 0;
}

int broker_open_code(int pid, const char *path)
{
	return ask_for_file(BROKER_OPEN_CODE, pid, 0, path, -1);
}

int broker_open_handle(int handle)
{
	return ask_for_file(BROKER_OPEN_HANDLE, 0, 0, "", handle);
}
