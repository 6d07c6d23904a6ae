#include "attach/pid_scan.h"

#include "attach/process_facts.h"
#include "common/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_PER_CALL = 4096 };
#define LAST_TRY_NS (100 * MILLISECOND_NS) /* On a crowded machine a fork can stall halfway. */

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
	pid_scan->late_id = pid_scan->late_end_id = pid_scan->last_id;
}

/* Those after `id`, up to `last_id`. Returns how far it got. */
static int try_ids(const struct pid_scan *pid_scan, int id, int last_id, void (*visit)(int pid))
{
	for (int count = 0; id != last_id && count < MAX_PER_CALL; count++) {
		id = id + 1 == pid_scan->max_id ? 1 : id + 1;
		clockid_t clock; /* Threads, and processes that have gone, have none. */
		if (clock_getcpuclockid(id, &clock) == 0)
			visit(id);
	}
	return id;
}

void pid_scan_list(struct pid_scan *pid_scan, void (*visit)(int pid))
{
	/* An id is handed out a while before its process shows, so each is tried in two calls, and
	 * once more later. */
	int last_id = read_last_id(pid_scan);
	int id = try_ids(pid_scan, pid_scan->ripe_id, last_id, visit);
	pid_scan->ripe_id = id == last_id ? pid_scan->last_id : id;
	pid_scan->last_id = id;

	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	if (now_ns - pid_scan->late_ns < LAST_TRY_NS)
		return;
	pid_scan->late_id = try_ids(pid_scan, pid_scan->late_id, pid_scan->late_end_id, visit);
	pid_scan->late_end_id = id;
	pid_scan->late_ns = now_ns;
}
