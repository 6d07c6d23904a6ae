/* attach/thread.h: the CPU samples of one thread, from a tap or from stops.
 *
 * A thread has a tap only while it is active, which spares locked memory. It is stopped instead if
 * it can have none, or if the tap would miss much: the ticks in the kernel, or a deep stack. */
#pragma once
#include "attach/maps.h"
#include "attach/perf_engine.h"
#include "attach/ptrace_engine.h"
#include "common/os/procfs.h"

/* What the threads of one image share. */
struct image {
	struct attach_plan *plan;
	int pid, memory_fd;
	struct feed feed;
	struct layout layout;
	bool has_warned;
};

/* The ticks that a tap should have given, against those that it has. */
struct tick_audit {
	int64_t clock_ns, cpu_ns, arrivals; /* At the last audit. */
	int64_t shown_ns, cut_ns; /* Since then: all snapshots, and those with half a stack. */
	int64_t missed_ns;	  /* Not yet reported. */
	int64_t recent_ns, recent_poor_ns;
};

/* What was known of the thread when the stop was asked for. */
struct stop_in_hand {
	int64_t weight_ns, look_ns, waited_ns;
	bool was_on_cpu, may_have_slept;
};

struct runner {
	struct image *image;
	struct task task;
	uint32_t own_tid;
	struct schedule schedule; /* At the last look. */
	int64_t looked_ns, ran_ns;
	int64_t own_sleeps; /* At the last look, without our stops; -1 if that did not tell. */

	/* Private. */
	struct tap *tap;
	int64_t no_tap_until_ns, stops_until_ns, first_weight_ns;
	struct tick_audit audit;
	struct task_status status;
	int64_t traps;
	bool knows_kind, is_kernels_worker;
	struct stop_in_hand stop;
};

/* Call it each round while the thread is active. False if the thread has gone. */
bool runner_look(struct runner *runner, int64_t now_ns, int64_t round_ns);
/* Whether it has not run for a good while, and needs no looks until its clock moves. */
bool runner_is_idle(const struct runner *runner, int64_t now_ns);
/* Takes the sample, and releases the thread. */
void runner_take_stop(struct runner *runner, struct stopped_thread *stopped);
void runner_close(struct runner *runner); /* Sends what is left. */
