/* daemon/service/worker/windows.h: a worker's services, and what each has recorded for its window
 * and for the captures that are open. Finished profiles go to the front. */
#pragma once
#include "daemon/collector/collector.h"
#include "daemon/service/message.h"

extern const struct policy books_policy;

void books_open(struct mailbox *front);
/* Takes a rule, the settings, or what concerns a capture or a survey. */
void books_take(const struct message *message);

/* Hands in what is due, and returns when more will be. */
int64_t books_attend(int64_t now_ns);
bool books_are_empty(void);
void books_send_counts(void); /* What has been counted since they were last sent. */
void books_close(void);	      /* After collector_finish(). */
