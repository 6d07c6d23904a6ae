/* daemon/collector/target/process.h: what is known of one profiled process image, from its hello to
 * its exit or its next exec. How its records arrive, and when it is polled, are for the folders
 * above. */
#pragma once
#include "daemon/collector/aggregate/recording.h"
#include "daemon/collector/code/address_space.h"
#include "daemon/collector/target/access.h"
#include "daemon/collector/target/awake_threads.h"
#include "daemon/collector/target/os_reader.h"
#include "daemon/collector/target/poll_rate.h"
#include "daemon/collector/target/wait.h"

/* The calling thread's clocks at an exec, which the next image starts from. */
struct exec_point {
	int64_t time_ns, cpu_ns;
};

/* What heap/memory.h keeps. */
struct process_memory {
	struct holdings *holdings; /* NULL unless it samples its heap. */
	int64_t resident, peak_resident, first_reported_peak;
	int64_t opened_ns, read_ns;
	struct memory_level charted; /* Its part in its recording's. */
};

struct process {
	int pid; /* As the collector sees it; 0 if it does not. */
	uint32_t own_pid, uid;
	int procfs_pid; /* 0 if /proc does not show it. */
	int memory_fd;	/* -1 if its memory cannot be read. */
	struct access access;
	const struct os_reader *os;
	struct address_space space;
	uint32_t jit_searches;	      /* For the file that names its generated code. */
	struct exec_point born, exec; /* The second is zero until one is under way. */
	bool is_resumed;	      /* It ran before this collector heard of it. */

	uint32_t engine; /* WIRE_ENGINE_NONE if it has none to be named. */
	int64_t period_ns;
	bool has_wall, lacks_stacks;

	struct thread *threads;
	struct awake_threads awake;
	struct poll_rate poll_rate;
	struct program_labels *labels; /* See labels.h. */
	struct process_memory memory;
	bool is_paused;
	uint64_t pause_address; /* Where it keeps that; 0 until it has said. */

	struct ring_control *control; /* NULL unless its sampler reads what we write there. */
	struct contended_lock locks[WATCHED_LOCKS];
	int64_t stale_hints_ns;			 /* Since when its marks may have some; or 0. */
	struct process *previous_kin, *next_kin; /* See waits/kin.h. */

	struct recording *recording; /* Borrowed. */
	struct origin *origin;
	int64_t command_due_ns; /* The age at which to read its command line again. */
	ARRAY(char *) warnings;
};

/* The warning stands in every file that the process has a part in. */
void process_warn(struct process *process, const char *text);
/* Says so, and why, unless that has been said. */
void process_lacks_stacks(struct process *process, const char *reason);
/* False unless all of it could be read. */
bool process_read(const struct process *process, uint64_t address, void *out, size_t size);
