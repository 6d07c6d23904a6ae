#include "common/os/procfs.h"

#include "common/cleanup.h"
#include "common/numbers.h"
#include "common/os/broker.h"
#include "common/os/proc_status.h"
#include "common/os/root.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { PATH_SIZE = 64 };

static bool read_text(int fd, char *text, size_t size)
{
	ssize_t length = fd < 0 ? -1 : pread(fd, text, size - 1, 0);
	text[MAX(length, 0)] = '\0';
	if (length == 0)
		errno = ESRCH;
	return length > 0;
}

static int open_directly(int pid, int tid, const char *name)
{
	char path[2 * PATH_SIZE];
	if (tid)
		snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
	else
		snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
	return open(path, (strcmp(name, "root") == 0 ? O_PATH : O_RDONLY | O_NONBLOCK) | O_CLOEXEC);
}

/* Yama would log its refusal of "mem". */
static int open_entry(int pid, int tid, const char *name)
{
	bool is_brokered = broker_serves(pid);
	int fd = is_brokered && strcmp(name, "mem") == 0 ? -1 : open_directly(pid, tid, name);
	return fd < 0 && is_brokered ? broker_open_entry(pid, tid, name) : fd;
}

int procfs_open_task(int pid, int tid, const char *name)
{
	errno = ENOENT;
	return tid ? open_entry(pid, tid, name) : -1;
}

static bool read_status(int pid, int tid, struct proc_status *status)
{
	AUTO_CLOSE int fd = procfs_open_task(pid, tid, "status");
	return proc_status_read_file(fd, status, NULL);
}

/* As in ps, or 0. `text` is the start of a "stat" file. */
static char state_in(const char *text)
{
	const char *name_end = strrchr(text, ')');
	if (!name_end || !name_end[1])
		return '\0';
	return name_end[2];
}

static bool read_task_file(int pid, int tid, const char *name, char *text, size_t size)
{
	AUTO_CLOSE int fd = procfs_open_task(pid, tid, name);
	return read_text(fd, text, size);
}

const char *procfs_field(const char *text, const char *key)
{
	const char *found = strstr(text, key);
	return found ? found + strlen(key) : "";
}

bool procfs_read_stat(int pid, int tid, uint64_t fields[STAT_FIELDS])
{
	enum { STAT_STATE = 3 };
	char text[1024];
	AUTO_CLOSE int fd = open_entry(pid, tid, "stat");
	const char *at = read_text(fd, text, sizeof text) ? strrchr(text, ')') : NULL;
	for (int number = STAT_STATE; at && number < STAT_FIELDS; number++)
		if ((at = strchr(at + 1, ' ')))
			fields[number] = strtoull(at, NULL, 10);
	return at;
}

bool procfs_has_variable(int pid, const char *start, const char *part)
{
	FILE *file = fdopen(procfs_open(pid, "environ"), "r");
	if (!file)
		return false;
	AUTO_FREE char *entry = NULL;
	bool found = false;
	for (size_t room = 0; !found && getdelim(&entry, &room, '\0', file) > 0;)
		found = text_starts_with(entry, start) && strstr(entry, part);
	fclose(file);
	return found;
}

int procfs_find_process(int pid, int pidfd)
{
	static bool is_our_namespaces;
	char text[512] = "", path[PATH_SIZE];
	is_our_namespaces =
		is_our_namespaces ||
		(readlink("/proc/self", text, sizeof text - 1) > 0 && atoi(text) == getpid());
	if (is_our_namespaces)
		return pid;
	/* This /proc belongs to an outer namespace, where the same number is someone else. */
	snprintf(path, sizeof path, "/proc/self/fdinfo/%d", pidfd);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	return read_text(fd, text, sizeof text) ? MAX(0, atoi(procfs_field(text, "\nPid:"))) : 0;
}

uint32_t procfs_own_tid(int pid, int tid)
{
	struct proc_status status;
	return read_status(pid, tid, &status) ? status.own_tid : 0;
}

struct thread_search {
	int pid, found;
	uint32_t own_tid;
};

static void compare_thread(void *context, int tid)
{
	struct thread_search *search = context;
	if (!search->found && procfs_own_tid(search->pid, tid) == search->own_tid)
		search->found = tid;
}

int procfs_find_thread(int pid, uint32_t own_tid)
{
	static int offset; /* Both namespaces count up, so the last answer suggests the next. */
	struct thread_search search = { pid, 0, own_tid };
	compare_thread(&search, (int)own_tid + offset);
	if (!search.found)
		procfs_list_threads(pid, compare_thread, &search);
	offset = search.found ? search.found - (int)own_tid : offset;
	return search.found;
}

static void note_if_alive(void *context, int tid)
{
	struct thread_search *search = context;
	char text[128];
	if (search->found || !read_task_file(search->pid, tid, "stat", text, sizeof text))
		return;
	if (!strchr("ZX", state_in(text)))
		search->found = tid;
}

int procfs_live_thread(int pid)
{
	struct thread_search search = { .pid = pid };
	note_if_alive(&search, pid);
	if (!search.found)
		procfs_list_threads(pid, note_if_alive, &search);
	return search.found;
}

int procfs_open(int pid, const char *name)
{
	int tid = procfs_live_thread(pid);
	return broker_serves(pid) ? open_entry(pid, tid, name) : open_entry(tid ?: pid, 0, name);
}

int procfs_open_memory(int pid)
{
	/* Reading gives nothing, and no error, where there is no address space. */
	AUTO_CLOSE int fd = open_entry(pid, 0, "mem");
	if (fd >= 0 && pread(fd, &(char){ 0 }, 1, 0) != 0)
		return take_fd(&fd);
	return fd < 0 && procfs_live_thread(pid) == pid ? -1 : procfs_open(pid, "mem");
}

int procfs_open_other_root(int pid)
{
	AUTO_CLOSE int root = open_entry(pid, 0, "root");
	struct statx its, ours;
	if (root < 0 || statx(root, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &its) != 0 ||
	    statx(AT_FDCWD, "/", 0, STATX_INO | STATX_MNT_ID, &ours) != 0)
		return OWN_ROOT;
	/* Before Linux 5.8 a mount has no id, and the root may as well be taken for another. */
	bool is_ours = its.stx_mask & STATX_MNT_ID && its.stx_mnt_id == ours.stx_mnt_id &&
		       its.stx_ino == ours.stx_ino;
	return is_ours ? OWN_ROOT : take_fd(&root);
}

int procfs_open_code(int pid, int root, const char *path, int flags)
{
	int fd = root_open(root, path, flags);
	return fd < 0 && errno == EACCES ? broker_open_code(root == OWN_ROOT ? 0 : pid, path) : fd;
}

bool procfs_shows_program(int pid)
{
	char path[PATH_SIZE], start;
	snprintf(path, sizeof path, "/proc/%d/exe", procfs_live_thread(pid));
	return readlink(path, &start, 1) > 0;
}

size_t procfs_count_threads(int pid)
{
	char path[PATH_SIZE];
	struct stat status;
	snprintf(path, sizeof path, "/proc/%d/task", pid);
	if (stat(path, &status) != 0) {
		AUTO_CLOSE int tasks = broker_serves(pid) ? broker_open_entry(pid, 0, "task") : -1;
		if (fstat(tasks, &status) != 0)
			return 0;
	}
	return status.st_nlink > 2 ? status.st_nlink - 2 : 0;
}

void procfs_list_threads(int pid, void (*visit)(void *context, int tid), void *context)
{
	int fd = open_entry(pid, 0, "task");
	DIR *tasks = fd < 0 ? NULL : fdopendir(fd);
	if (!tasks) {
		close_fd(&fd);
		return;
	}
	for (struct dirent *entry; (entry = readdir(tasks));)
		if (entry->d_name[0] != '.')
			visit(context, atoi(entry->d_name));
	closedir(tasks);
}

struct task task_of(int pid, int tid)
{
	return (struct task){ pid, tid, -1, -1, -1, false };
}

void task_close(struct task *task)
{
	close_fd(&task->schedule_fd);
	close_fd(&task->call_fd);
	close_fd(&task->state_fd);
}

/* The upper half of the descriptors is left to clients and their files. */
static bool may_keep(int fd)
{
	static struct rlimit limit;
	if (!limit.rlim_cur)
		getrlimit(RLIMIT_NOFILE, &limit);
	return (rlim_t)fd < limit.rlim_cur / 2;
}

static bool read_kept(const struct task *task, const char *name, int *fd, char *text, size_t size)
{
	if (*fd < 0)
		*fd = procfs_open_task(task->pid, task->tid, name);
	bool done = read_text(*fd, text, size);
	if (!may_keep(*fd))
		close_fd(fd);
	return done;
}

bool task_read_schedule(struct task *task, struct schedule *out)
{
	char text[96], *at = text;
	if (!read_kept(task, "schedstat", &task->schedule_fd, text, sizeof text))
		return false;
	out->cpu_ns = strtoll(at, &at, 10);
	out->waited_ns = strtoll(at, &at, 10);
	out->timeslices = strtoll(at, &at, 10);
	return true;
}

bool procfs_shows_schedules(void)
{
	static int shows = -1;
	if (shows < 0) { /* A kernel that does not keep the figures may show zeros. */
		char text[96];
		AUTO_CLOSE int fd = open("/proc/self/schedstat", O_RDONLY | O_CLOEXEC);
		shows = read_text(fd, text, sizeof text) && strcmp(text, "0 0 0\n") != 0;
	}
	return shows;
}

static bool read_call_text(struct task *task, char *text, size_t size)
{
	if (!broker_serves(task->pid))
		return read_kept(task, "syscall", &task->call_fd, text, size);
	/* A thread that runs is not worth waking the broker for. */
	close_fd(&task->call_fd);
	if (!task->mostly_sleeps && read_kept(task, "stat", &task->state_fd, text, size) &&
	    state_in(text) == 'R')
		return snprintf(text, size, "running") > 0;
	return broker_read_call(task->pid, task->tid, text, size);
}

bool task_read_call(struct task *task, struct waiting_call *out)
{
	char text[256], *at = text;
	if (!read_call_text(task, text, sizeof text))
		return false;
	*out = (struct waiting_call){ .running = text[0] == 'r' };
	if (out->running)
		return true;
	out->number = strtol(at, &at, 10);
	for (size_t i = 0; out->number >= 0 && i < COUNT_OF(out->arguments); i++)
		out->arguments[i] = strtoull(at, &at, 16);
	out->sp = strtoull(at, &at, 16);
	out->pc = strtoull(at, &at, 16);
	return true;
}

bool task_read_status(const struct task *task, struct task_status *out)
{
	struct proc_status status;
	if (!read_status(task->pid, task->tid, &status))
		return false;
	*out = (struct task_status){ status.state, status.sleeps, status.preemptions };
	return true;
}

int task_read_cpu(const struct task *task)
{
	uint64_t fields[STAT_FIELDS];
	return procfs_read_stat(task->pid, task->tid, fields) ? (int)fields[STAT_CPU] : -1;
}

bool task_read_name(const struct task *task, char name[WIRE_NAME_SIZE])
{
	char text[WIRE_NAME_SIZE + 1] = "";
	if (!read_task_file(task->pid, task->tid, "comm", text, sizeof text))
		return false;
	text[MAX(strlen(text), 1) - 1] = '\0'; /* The line break. */
	memcpy(name, text, WIRE_NAME_SIZE);
	return true;
}

char *procfs_command(int pid)
{
	static const char gap[] = " ... ";
	enum { MOST_READ = 64 * 1024, HEAD = WIRE_MAX_COMMAND / 3 };
	AUTO_CLOSE int fd = procfs_open(pid, "cmdline");
	AUTO_FREE char *text = xreallocarray(NULL, MOST_READ + 1, 1);
	ssize_t length = read(fd, text, MOST_READ);
	while (length > 0 && (!text[length - 1] || text[length - 1] == ' '))
		length--;
	if (length <= 0)
		return NULL;
	for (ssize_t i = 0; i < length; i++)
		text[i] = text[i] ?: ' ';
	text[length] = '\0';
	if (length <= WIRE_MAX_COMMAND)
		return xstrdup(text);
	return xasprintf("%.*s%s%s", HEAD, text, gap,
			 text + length - (WIRE_MAX_COMMAND - HEAD - strlen(gap)));
}
