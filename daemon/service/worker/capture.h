/* daemon/service/worker/capture.h: a worker's part of the captures that are open
 * (daemon/service/workers/capture.h). */
#pragma once
#include "daemon/collector/aggregate/recording.h"
#include "daemon/collector/target/process.h"
#include "daemon/service/message.h"

/* Begins, ends or cancels one. An ended one goes to `supervisor`. */
void worker_captures_take(const struct message *message, struct mailbox *supervisor);
void worker_captures_add(const char *service, const struct recording *snapshot);
/* To the one that has just begun, if it wants that. */
void worker_captures_add_past_heap(const char *service, const struct process *process);
void worker_captures_end_all(struct mailbox *supervisor);
bool worker_captures_are_open(void);
