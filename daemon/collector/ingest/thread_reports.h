/* daemon/collector/ingest/thread_reports.h: opens and closes the accounts of a client's threads as
 * it reports their beginnings and ends, an exec, or its exit. Nothing in a report is trusted. */
#pragma once
#include "daemon/collector/ingest/client.h"

/* An exit finishes the client. */
void thread_reports_take(struct client *client, const struct wire_thread *report);

/* A thread whose beginning was dropped, or came before this connection, begins now. NULL if it has
 * ended, or there are too many. */
struct thread *thread_for_sample(struct client *client, uint32_t tid, int64_t now_ns);

void thread_reports_take_clocks(struct client *client, const struct wire_clocks *clocks);
/* It was taken at some time in this. */
struct interval time_of_sample(const struct client *client, const struct wire_sample *sample);
