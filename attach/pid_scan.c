#include "attach/pid_scan.h"

#include "attach/process_facts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_PER_CALL = 4096 };

static int read_last_id(const struct births *births)
{
	char text[128] = "";
	const char *last =
		pread(births->fd, text, sizeof text - 1, 0) > 0 ? strrchr(text, ' ') : NULL;
	return last ? atoi(last) : births->last_id;
}

void births_open(struct births *births)
{
	*births = (struct births){ .fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
				   .max_id = (int)kernel_setting("pid_max") };
	births->last_id = births->ripe_id = read_last_id(births);
}

void births_list(struct births *births, void (*visit)(int pid))
{
	/* An id is handed out a while before its process shows, so each is tried in two calls. */
	int id = births->ripe_id, last_id = read_last_id(births);
	for (int count = 0; id != last_id && count < MAX_PER_CALL; count++) {
		id = id + 1 == births->max_id ? 1 : id + 1;
		clockid_t clock; /* Threads, and processes that have gone, have none. */
		if (clock_getcpuclockid(id, &clock) == 0)
			visit(id);
	}
	births->ripe_id = id == last_id ? births->last_id : id;
	births->last_id = id;
}
