#include "common/os/proc_status.h"

#include "common/cleanup.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum { USUAL_SIZE = 4096 };

/* The list of groups comes before most fields, and may take hundreds of kilobytes. */
static char *read_whole(int fd)
{
	for (size_t size = USUAL_SIZE;; size *= 8) {
		AUTO_FREE char *text = xcalloc(size, 1);
		ssize_t length = pread(fd, text, size - 1, 0);
		if (length == 0)
			errno = ESRCH;
		if (length <= 0)
			return NULL;
		if ((size_t)length < size - 1)
			return TAKE(text);
	}
}

static bool take_number(char **list, uint32_t *number)
{
	*list += strspn(*list, " \t");
	if (!isdigit((unsigned char)**list))
		return false;
	*number = strtoul(*list, list, 10);
	return true;
}

static void take_ids(char *list, struct proc_ids *ids)
{
	take_number(&list, &ids->real);
	take_number(&list, &ids->effective);
	take_number(&list, &ids->saved);
}

static void take_line(const char *key, char *value, struct proc_status *out, group_list *groups)
{
	if (strcmp(key, "Name:") == 0)
		snprintf(out->name, sizeof out->name, "%s", value);
	else if (strcmp(key, "State:") == 0)
		out->state = *value;
	else if (strcmp(key, "Tgid:") == 0)
		out->process = atoi(value);
	else if (strcmp(key, "PPid:") == 0)
		out->parent = atoi(value);
	else if (strcmp(key, "TracerPid:") == 0)
		out->tracer = atoi(value);
	else if (strcmp(key, "Uid:") == 0)
		take_ids(value, &out->user);
	else if (strcmp(key, "Gid:") == 0)
		take_ids(value, &out->group);
	else if (groups && strcmp(key, "Groups:") == 0)
		for (uint32_t group; take_number(&value, &group);)
			ARRAY_PUSH(*groups, group);
	else if (strcmp(key, "NSpid:") == 0)
		while (take_number(&value, &out->own_tid))
			continue;
	else if (strcmp(key, "VmHWM:") == 0)
		out->peak_resident = atoll(value) * 1024;
	else if (strcmp(key, "VmRSS:") == 0)
		out->resident = atoll(value) * 1024;
	else if (strcmp(key, "SigIgn:") == 0)
		out->ignored = strtoull(value, NULL, 16);
	else if (strcmp(key, "SigCgt:") == 0)
		out->caught = strtoull(value, NULL, 16);
	else if (strcmp(key, "CapPrm:") == 0)
		out->capabilities = strtoull(value, NULL, 16);
	else if (strcmp(key, "voluntary_ctxt_switches:") == 0)
		out->sleeps = atoll(value);
	else if (strcmp(key, "nonvoluntary_ctxt_switches:") == 0)
		out->preemptions = atoll(value);
}

bool proc_status_read_file(int fd, struct proc_status *out, group_list *groups)
{
	*out = (struct proc_status){ 0 };
	AUTO_FREE char *text = fd < 0 ? NULL : read_whole(fd);
	for (char *rest = text, *value; (value = strsep(&rest, "\n"));) {
		const char *key = strsep(&value, "\t");
		if (value)
			take_line(key, value, out, groups);
	}
	return text;
}

bool proc_status_read_with_groups(pid_t pid, pid_t tid, struct proc_status *out, group_list *groups)
{
	char path[64];
	snprintf(path, sizeof path, "/proc/%d/task/%d/status", pid, tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	return proc_status_read_file(fd, out, groups);
}

bool proc_status_read(pid_t pid, pid_t tid, struct proc_status *out)
{
	return proc_status_read_with_groups(pid, tid, out, NULL);
}
