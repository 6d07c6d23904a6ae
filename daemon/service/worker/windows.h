/* daemon/service/worker/windows.h: a worker's services, and what each has recorded for its window
 * and for the captures that are open. Finished profiles go to the supervisor. */
#pragma once
#include "daemon/collector/collector.h"
#include "daemon/service/message.h"

extern const struct policy windows_policy;

void windows_open(struct mailbox *supervisor);
/* Takes a rule, the settings, or what concerns a capture or a status poll. */
void windows_take(const struct message *message);

/* Hands in what is due, and returns when more will be. */
int64_t windows_attend(int64_t now_ns);
bool windows_are_empty(void);
void windows_send_counts(void); /* What has been counted since they were last sent. */
void windows_close(void);	/* After collector_finish(). */
