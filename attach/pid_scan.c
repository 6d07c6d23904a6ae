#include "attach/pid_scan.h"

#include "attach/process_facts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_PER_CALL = 4096 };

static int read_last_id(const struct pid_scan *pid_scan)
{
	char text[128] = "";
	const char *last =
		pread(pid_scan->fd, text, sizeof text - 1, 0) > 0 ? strrchr(text, ' ') : NULL;
	return last ? atoi(last) : pid_scan->last_id;
}

void pid_scan_open(struct pid_scan *pid_scan)
{
	*pid_scan = (struct pid_scan){ .fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
				       .max_id = (int)kernel_setting("pid_max") };
	pid_scan->last_id = pid_scan->ripe_id = read_last_id(pid_scan);
}

void pid_scan_list(struct pid_scan *pid_scan, void (*visit)(int pid))
{
	/* An id is handed out a while before its process shows, so each is tried in two calls. */
	int id = pid_scan->ripe_id, last_id = read_last_id(pid_scan);
	for (int count = 0; id != last_id && count < MAX_PER_CALL; count++) {
		id = id + 1 == pid_scan->max_id ? 1 : id + 1;
		clockid_t clock; /* Threads, and processes that have gone, have none. */
		if (clock_getcpuclockid(id, &clock) == 0)
			visit(id);
	}
	pid_scan->ripe_id = id == last_id ? pid_scan->last_id : id;
	pid_scan->last_id = id;
}
