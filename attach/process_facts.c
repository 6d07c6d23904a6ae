#include "attach/process_facts.h"

#include "attach/attach.h"
#include "common/cleanup.h"
#include "common/proc_status.h"
#include "common/signal_set.h"
#include "common/text.h"
#include "daemon/procfs.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_NAME = 255 };
/* From proc(5): fields of `stat`, and bits of its flags. */
enum { STAT_STATE = 3, STAT_PARENT, STAT_FLAGS = 9, STAT_END_CODE = 27, STAT_START_STACK = 28 };
enum { FLAG_FORKED_WITHOUT_EXEC = 0x40, FLAG_KERNEL_THREAD = 0x200000 };

/* Returns the length. */
static size_t read_start(int pid, const char *name, char *text, size_t size)
{
	AUTO_CLOSE int fd = procfs_open(pid, name);
	ssize_t length = read(fd, text, size - 1);
	text[MAX(length, 0)] = '\0';
	return MAX(length, 0);
}

/* The process's own `stat` would add up all of its threads. */
static bool read_stat(int pid, int tid, uint64_t fields[STAT_START_STACK + 1])
{
	char text[1024] = "";
	AUTO_CLOSE int fd = procfs_open_task(pid, tid, "stat");
	const char *at = read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
	for (int number = STAT_STATE; at && number <= STAT_START_STACK; number++)
		if ((at = strchr(at + 1, ' ')))
			fields[number] = strtoull(at, NULL, 10);
	return at;
}

static bool ids_differ(struct proc_ids ids)
{
	return ids.effective != ids.real || ids.saved != ids.real;
}

bool process_facts_read(int pid, struct process_facts *out)
{
	char path[64];
	uint64_t fields[STAT_START_STACK + 1];
	struct proc_status status;
	struct stat owner;
	int tid = procfs_live_thread(pid) ?: pid;
	snprintf(path, sizeof path, "/proc/%d/status", tid);
	if (!proc_status_read(pid, tid, &status) || !read_stat(pid, pid, fields) ||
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

int process_parent(int pid)
{
	uint64_t fields[STAT_START_STACK + 1];
	return read_stat(pid, pid, fields) ? (int)fields[STAT_PARENT] : 0;
}

bool image_facts_read(int pid, struct image_facts *out)
{
	uint64_t fields[STAT_START_STACK + 1];
	int tid = procfs_live_thread(pid);
	if (!tid || !read_stat(pid, tid, fields))
		return false;
	uint64_t first_sp = fields[STAT_START_STACK], end_code = fields[STAT_END_CODE];
	if (tid != pid && !read_stat(pid, pid, fields)) /* No other thread has ever called exec. */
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

char *process_command(int pid)
{
	char text[WIRE_MAX_COMMAND + 1];
	size_t length = read_start(pid, "cmdline", text, sizeof text);
	while (length && !text[length - 1])
		length--;
	for (size_t i = 0; i < length; i++)
		if (!text[i])
			text[i] = ' ';
	return xstrdup(text);
}

bool process_has_variable(int pid, const char *start, const char *part)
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

bool process_has_loader(int pid)
{
	Elf64_auxv_t entries[64];
	AUTO_CLOSE int fd = procfs_open(pid, "auxv");
	ssize_t size = read(fd, entries, sizeof entries);
	for (size_t i = 0; size > 0 && i < (size_t)size / sizeof *entries; i++)
		if (entries[i].a_type == AT_BASE && entries[i].a_un.a_val)
			return true;
	/* It may have been run by name. One that has just ended shows nothing. */
	AUTO_FREE char *program = process_executable(pid);
	return !*program || text_starts_with(text_base_name(program), "ld-");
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
