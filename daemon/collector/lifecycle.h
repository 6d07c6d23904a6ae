/* daemon/collector/lifecycle.h: a client from its hello to its end. This is where the stages meet:
 * records and polls come in, and go down to the accounts and the recording. */
#pragma once
#include "daemon/collector/ingest/client.h"
#include "daemon/collector/ingest/hello.h"

/* `socket` and `memfd` stay the caller's, and `pidfd` may be -1. */
MUST_CHECK bool client_open(const struct hello *hello, int socket, int memfd, int pidfd,
			    struct recording *recording, struct client **out, struct error *err);
void client_free(struct client *client); /* It must be finished. */

/* Reads its records, and does what they ask; that may finish it. If the process `has_ended`, it
 * waits for nothing more. */
void client_read(struct client *client, int64_t now_ns, bool has_ended);
/* Its part of a round. `round_ns` is the usual time between calls, and `elapsed_ns` the real one.
 */
void client_attend(struct client *client, int64_t now_ns, int64_t round_ns, int64_t elapsed_ns);
/* Brings the recording up to date. */
void client_flush(struct client *client, int64_t now_ns, enum reconcile_reason reason);
/* Closes the accounts. `is_alive` says whether its threads can still be asked. */
void client_finish(struct client *client, int64_t now_ns, bool is_alive);

int client_hz(const struct client *client); /* It must be sampled. */
