/* daemon/collector/instrument/call_counts.h: moves what a process in an exact mode has counted into
 * its recording. The table is read and never mapped, and nothing in it is trusted. */
#pragma once
#include "daemon/collector/target/process.h"

/* `table_fd` stays the caller's, and is -1 if none came. A bad table gives NULL and a warning. The
 * other functions accept that. */
struct call_counts *call_counts_open(struct process *process, int table_fd);
void call_counts_free(struct call_counts *counts);

void call_counts_add_module(struct call_counts *counts, uint64_t identity, struct binary *binary);
void call_counts_attend(struct call_counts *counts); /* In every round. */
/* Adds what is new up to `time_ns`. */
void call_counts_reconcile(struct call_counts *counts, int64_t time_ns, bool is_last);
