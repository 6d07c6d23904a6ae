/* attach/pid_scan.h: the processes that have begun since the last call. Ids are handed out in
 * order, so this costs the same however many processes and threads there are. */
#pragma once
#include <stdint.h>

struct pid_scan {
	int fd, max_id;
	int last_id, ripe_id;	  /* Up to which the last call went, and the one before it. */
	int late_id, late_end_id; /* Those between are due for their last try. */
	int64_t late_ns;
};

void pid_scan_open(struct pid_scan *pid_scan);
/* In order of birth. A process may be named in several calls. */
void pid_scan_list(struct pid_scan *pid_scan, void (*visit)(int pid));
