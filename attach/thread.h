/* attach/thread.h: the CPU samples of one thread, from a perf event or from stops.
 *
 * A thread has a perf event only while it is active, which spares locked memory. It is stopped
 * instead if it can have none, or if the perf event would miss much: the ticks in the kernel, or a
 * deep stack. */
#pragma once
#include "attach/maps.h"
#include "attach/perf_engine.h"
#include "attach/ptrace_engine.h"
#include "common/os/procfs.h"
#include "interpreters/capture.h"

/* What the threads of one image share. */
struct image {
	struct attach_plan *plan;
	int pid, memory_fd;
	struct record_writer record_writer;
	struct layout layout;
	bool has_warned;
};

/* The ticks that a perf event should have given, against those that it has. */
struct tick_audit {
	int64_t clock_ns, cpu_ns, timeslices; /* At the last audit. */
	int64_t shown_ns, cut_ns; /* Since then: all snapshots, and those with half a stack. */
	int64_t missed_ns;	  /* Not yet reported. */
	int64_t recent_ns, recent_poor_ns;
};

/* What was known of the thread when the stop was asked for. */
struct stop_in_hand {
	int64_t weight_ns, poll_ns, waited_ns;
	bool was_on_cpu, may_have_slept;
};

struct attached_thread {
	struct image *image;
	struct task task;
	uint32_t own_tid;
	struct schedule schedule; /* At the last look. */
	int64_t polled_ns, ran_ns;
	int64_t own_sleeps; /* At the last look, without our stops; -1 if that did not tell. */

	/* Private. */
	struct perf_event *perf_event;
	int64_t no_perf_event_until_ns, stops_until_ns, first_weight_ns;
	struct tick_audit audit;
	struct task_status status;
	int64_t traps;
	bool knows_kind, is_kernels_worker;
	struct stop_in_hand stop;
	bool refuses_stops;
	struct script_thread script_thread;
};

/* Call it each round while the thread is active. False if the thread has gone. */
bool attached_thread_poll(struct attached_thread *attached_thread, int64_t now_ns,
			  int64_t round_ns);
/* Whether it has not run for a good while, and needs no looks until its clock moves. */
bool attached_thread_is_idle(const struct attached_thread *attached_thread, int64_t now_ns);
/* Takes the sample, and releases the thread. */
void attached_thread_take_stop(struct attached_thread *attached_thread,
			       struct stopped_thread *stopped);
void attached_thread_close(struct attached_thread *attached_thread); /* Sends what is left. */
