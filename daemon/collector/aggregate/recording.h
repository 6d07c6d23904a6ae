/* daemon/collector/aggregate/recording.h: the samples for one file, added up by stack, thread and
 * state. */
#pragma once
#include "daemon/collector/aggregate/row_timeline.h"
#include "daemon/collector/aggregate/short_threads.h"
#include "formats/profile/memory_chart.h"

struct recording {
	struct row *rows;
	struct row_timeline timeline;
	struct thread_group *short_threads; /* Become rows at the next snapshot. */
	ARRAY(char *) comments;
	struct binary *program; /* Of the first process; may be NULL. */
	int64_t period_ns;
	bool has_wall, has_heap;
	int64_t peak_resident; /* Of the largest of its processes; or 0. */
	struct memory_chart memory_chart;
	struct memory_level memory_level; /* Of those that sample their heaps, at present. */
	unsigned call_modes; /* The CALL_MODE_ bits of its processes that count calls. */
	int64_t start_unix_ns, start_ns, end_ns;
	uint64_t changes;  /* Whoever adds to the short threads counts it here. */
	int64_t unseen_ns; /* Threads' time that has no stack because the collector came late. */
	int64_t thinned_polls, thinned_ns; /* Those of thinned threads, and their weights. */
	int64_t samples, lost_samples, all_unseen_ns; /* Snapshots leave these alone. */

	/* The policy's. */
	void *owner;
	uint32_t rate; /* What its clients are told; see common/protocol/rate.h. */
};

struct recording *recording_create(void);
void recording_free(struct recording *recording); /* Accepts NULL. */

/* NULL for time during a pause, and for nothing. `when` may be all zeros. */
struct row *recording_add_row(struct recording *recording, const struct row_key *key,
			      struct values values, struct interval when);

/* Adds `key=value` unless it is there. Past a thousand, a warning says that more are left out. */
void recording_comment(struct recording *recording, const char *key, const char *value);
bool recording_has_comment(const struct recording *recording, const char *key);
void recording_forget_comments(struct recording *recording, const char *key);
void recording_set_program(struct recording *recording,
			   struct binary *program); /* The first one stays. */

void recording_note_lateness(struct recording *recording, int64_t unseen_ns);

void recording_restart_clock(struct recording *recording); /* It begins now. */
/* Moves the start back to `time_ns`: a process begins a moment before its hello is read. */
void recording_reach_back(struct recording *recording, int64_t time_ns);

/* Adds a snapshot to a recording that has no clients. */
void recording_add(struct recording *sum, const struct recording *snapshot);

/* Returns what has been recorded until now. With `restart`, the next span begins empty, but for its
 * comments. */
struct recording *recording_snapshot(struct recording *recording, bool restart);

/* Returns all of it, or what it has gained since the last call. Unlike a snapshot, this leaves out
 * the groups that are still too small to be weighed well. */
struct recording *recording_checkpoint(struct recording *recording, bool is_whole);
