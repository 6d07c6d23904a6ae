#include "cli/doctor/checks.h"

#include "common/cleanup.h"
#include "common/numbers.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

/* The trials run in a child that ends at once, so they release nothing. Each sets errno. */

static bool try_timer(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_NONE };
	int timer;
	return syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0;
}

static bool try_perf(void)
{
	struct perf_event_attr event = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof event,
					 .config = PERF_COUNT_SW_TASK_CLOCK,
					 .sample_period = SECOND_NS,
					 .disabled = 1,
					 .exclude_kernel = 1,
					 .exclude_hv = 1 };
	return syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) >= 0;
}

static bool try_itimer(void)
{
	return setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL) == 0;
}

static bool try_memfd(void)
{
	int fd = memfd_create("sleepy-doctor", MFD_ALLOW_SEALING);
	return fd >= 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0;
}

static bool try_reading_memory(void)
{
	char from = 0, to;
	int fd = open("/proc/self/mem", O_RDONLY);
	return fd >= 0 && pread(fd, &to, 1, (off_t)&from) == 1;
}

static bool try_reading(const char *path)
{
	char first;
	int fd = open(path, O_RDONLY);
	return fd >= 0 && read(fd, &first, 1) == 1;
}

static bool try_proc_syscall(void)
{
	return try_reading("/proc/self/syscall");
}

static bool try_proc_schedstat(void)
{
	return try_reading("/proc/self/schedstat");
}

const char *check_refusal(enum check check)
{
	static bool (*const trials[])(void) = {
		[CHECK_TIMER] = try_timer,
		[CHECK_PERF] = try_perf,
		[CHECK_ITIMER] = try_itimer,
		[CHECK_MEMFD] = try_memfd,
		[CHECK_READ_MEMORY] = try_reading_memory,
		[CHECK_PROC_SYSCALL] = try_proc_syscall,
		[CHECK_PROC_SCHEDSTAT] = try_proc_schedstat,
	};
	signal(SIGCHLD,
	       SIG_DFL); /* If it came to us ignored, there would be no status to wait for. */
	pid_t child = fork();
	if (child == 0) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		_exit(trials[check]() ? 0 : errno ?: EIO);
	}
	int status;
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return "no process could be started for a trial";
	if (WIFSIGNALED(status))
		return "a seccomp filter kills whoever tries";
	return WEXITSTATUS(status) ? strerror(WEXITSTATUS(status)) : NULL;
}

/* A socket that was bound by a relative path can be known only by its name. */
static bool is_same_socket(const char *bound, const char *path)
{
	struct stat ours, theirs;
	if (bound[0] != '/')
		return strcmp(text_base_name(bound), text_base_name(path)) == 0;
	return strcmp(text_base_name(bound), text_base_name(path)) == 0 && stat(path, &ours) == 0 &&
	       stat(bound, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
	       ours.st_ino == theirs.st_ino;
}

bool socket_has_listener(const char *path)
{
	enum { ACCEPTS_CONNECTIONS = 1 << 16 };
	FILE *table = fopen("/proc/net/unix", "re");
	if (!table)
		return false;
	AUTO_FREE char *line = NULL;
	bool found = false;
	for (size_t capacity = 0; !found && getline(&line, &capacity, table) > 0;) {
		unsigned flags = 0;
		int path_at = 0;
		line[strcspn(line, "\n")] = '\0';
		sscanf(line, "%*s %*s %*s %x %*s %*s %*s %n", &flags, &path_at);
		found = path_at && flags & ACCEPTS_CONNECTIONS &&
			is_same_socket(line + path_at, path);
	}
	fclose(table);
	return found;
}
