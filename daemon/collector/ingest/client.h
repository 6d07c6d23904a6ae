/* daemon/collector/ingest/client.h: a process as the sender of records. */
#pragma once
#include "daemon/collector/ingest/channel.h"
#include "daemon/collector/target/thread.h"

struct client {
	struct process process;
	struct channel channel;
	struct call_counts *calls; /* NULL unless it counts calls, and could. */
	char *command;		   /* As it began. */
	bool is_sampled, counts_calls, has_remote_sampler;
	uint32_t rate;	       /* What it has been told; see common/protocol/rate.h. */
	int64_t own_period_ns; /* What it would choose itself. */
	int64_t connected_ns, heard_ns, file_awaited_since_ns, jit_map_sought_ns;
	int64_t began_ns;	/* Its connection, or its first thread if that is earlier. */
	int64_t drained_ns;	/* When its records were last read. */
	int64_t clock_shift_ns; /* What its time namespace takes from CLOCK_MONOTONIC. */

	/* What its records leave for the folder above to act on. */
	size_t spawns;	    /* Children announced since the count was last taken. */
	int64_t spawned_ns; /* When it announced a child that has not been sought; or 0. */
	bool was_exec_sought;
	struct wire_span *span_request; /* Owned. */
	int64_t exit_ns;
	bool is_waiting;	 /* At its exit, for the notice that the file is written. */
	bool is_finished;	 /* Its accounts are closed. */
	int64_t had_own_root_ns; /* Modules come together, so that is asked once for all. */
	int64_t ticks;		 /* That it has sent. */
};
