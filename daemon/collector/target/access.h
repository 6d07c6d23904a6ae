/* daemon/collector/target/access.h: by what means the collector reads a process's memory and calls.
 * The kernel logs each reading that Yama refuses, so none is tried that is known to fail. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct process;
struct ring_control;

enum access_way {
	ACCESS_DIRECT,
	ACCESS_BROKERED,
	ACCESS_AWAITED,	  /* It has been asked to name us as its tracer. */
	ACCESS_FORBIDDEN, /* By Yama, unless it still does. */
};

struct access {
	enum access_way way;
	struct ring_control *control; /* Through which it can be asked; may be NULL. */
	int brokered_pid;
	bool has_tried_broker, has_had_answer, was_refused;
	int64_t asked_ns; /* 0 if it has not been. */
};

bool access_is_bound_by_yama(void); /* This process. */

/* Opens the process's memory, if that can be done now. */
void access_open(struct process *process, bool has_named_tracer);
void access_close(struct process *process);

/* Takes up the process's answer. False for the moment in which that is expected. */
bool access_is_decided(struct process *process, int64_t now_ns);
bool access_may_read(const struct process *process);
/* After a refusal. True if there is another way, now or soon. */
bool access_find_other_way(struct process *process);
