#include "attach/process_facts.h"

#include "attach/attach.h"
#include "common/cleanup.h"
#include "common/os/proc_status.h"
#include "common/os/procfs.h"
#include "common/os/signal_set.h"
#include "common/text.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_NAME = 255 };
/* Bits of the flags in `stat`. */
enum { FLAG_IO_WORKER = 0x10, FLAG_FORKED_WITHOUT_EXEC = 0x40, FLAG_KERNEL_THREAD = 0x200000 };

/* Returns the length. */
static size_t read_start(int pid, const char *name, char *text, size_t size)
{
	AUTO_CLOSE int fd = procfs_open(pid, name);
	ssize_t length = read(fd, text, size - 1);
	text[MAX(length, 0)] = '\0';
	return MAX(length, 0);
}

static bool ids_differ(struct proc_ids ids)
{
	return ids.effective != ids.real || ids.saved != ids.real;
}

bool process_facts_read(int pid, struct process_facts *out)
{
	char path[64];
	uint64_t fields[STAT_FIELDS];
	struct proc_status status;
	struct stat owner;
	int tid = procfs_live_thread(pid) ?: pid;
	snprintf(path, sizeof path, "/proc/%d/status", tid);
	if (!proc_status_read(pid, tid, &status) || !procfs_read_stat(pid, pid, fields) ||
	    stat(path, &owner) != 0)
		return false;
	*out = (struct process_facts){
		.process = status.process,
		.tracer = status.tracer,
		.uid = status.user.real,
		.gid = status.group.real,
		.has_other_ids = ids_differ(status.user) || ids_differ(status.group),
		.capabilities = status.capabilities,
		.is_dumpable = owner.st_uid == status.user.real, /* Otherwise it is root's. */
		.is_kernel_thread = fields[STAT_FLAGS] & FLAG_KERNEL_THREAD,
		.may_trace_anyone = status.capabilities >> CAP_SYS_PTRACE & 1,
		.ignored_signals = signals_without_effect(status.ignored, status.caught),
	};
	return true;
}

bool thread_is_kernels_worker(int pid, int tid)
{
	uint64_t fields[STAT_FIELDS];
	return procfs_read_stat(pid, tid, fields) && fields[STAT_FLAGS] & FLAG_IO_WORKER;
}

int process_parent(int pid)
{
	uint64_t fields[STAT_FIELDS];
	return procfs_read_stat(pid, pid, fields) ? (int)fields[STAT_PARENT] : 0;
}

bool image_facts_read(int pid, struct image_facts *out)
{
	uint64_t fields[STAT_FIELDS];
	int tid = procfs_live_thread(pid);
	if (!tid || !procfs_read_stat(pid, tid, fields))
		return false;
	uint64_t first_sp = fields[STAT_START_STACK], end_code = fields[STAT_END_CODE];
	if (tid != pid &&
	    !procfs_read_stat(pid, pid, fields)) /* No other thread has ever called exec. */
		return false;
	*out = (struct image_facts){
		.is_loaded = end_code > 1,
		.is_inherited = fields[STAT_FLAGS] & FLAG_FORKED_WITHOUT_EXEC,
		.first_sp = first_sp,
	};
	return true;
}

char *process_first_argument(int pid)
{
	char text[WIRE_MAX_COMMAND];
	read_start(pid, "cmdline", text, sizeof text);
	if (!*text_base_name(text) && read_start(pid, "comm", text, sizeof text))
		text[MAX(strlen(text), 1) - 1] = '\0';
	return xstrdup(text);
}

char *attach_program_name(int pid)
{
	AUTO_FREE char *argument = process_first_argument(pid);
	return xstrndup(text_base_name(argument), MAX_NAME);
}

char *process_executable(int pid)
{
	char target[2 * PATH_MAX] = "";
	AUTO_FREE char *link = xasprintf("/proc/%d/exe", procfs_live_thread(pid));
	return xstrdup(readlink(link, target, sizeof target - 1) > 0 ? target : "");
}

long kernel_setting(const char *name)
{
	char path[96], text[32] = "";
	snprintf(path, sizeof path, "/proc/sys/kernel/%s", name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	return read(fd, text, sizeof text - 1) > 0 ? atol(text) : -1;
}
