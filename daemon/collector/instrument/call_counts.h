/* daemon/collector/instrument/call_counts.h: moves what a client in an exact mode has counted into
 * its recording. The table is read and never mapped, and nothing in it is trusted. */
#pragma once
#include "daemon/collector/client.h"

/* `table_fd` stays the caller's, and is -1 if none came. The others do nothing to a client that has
 * no `calls`, which is also what a bad table leaves. */
void call_counts_open(struct client *client, int table_fd);
void call_counts_add_module(struct client *client, uint64_t identity, struct binary *binary);
void call_counts_attend(struct client *client); /* In every round. */
/* Adds what is new up to `time_ns`. The last time, it releases everything. */
void call_counts_reconcile(struct client *client, int64_t time_ns, bool is_last);

/* Why a recording lacks what its exact mode should give; NULL if it does not. */
const char *call_counts_explain_lack(const struct recording *recording);
/* Why a recording of an exact mode has nothing in it; NULL if it has, or is of another kind. */
const char *call_counts_explain_emptiness(const struct recording *recording);
