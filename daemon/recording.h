/* daemon/recording.h: the samples for one file, added up by stack, thread and state. */
#pragma once
#include "daemon/stack.h"

/* One process image, as its samples are labelled. */
struct origin {
	size_t references;
	int pid;
	char *program, *labels;
};

struct origin *origin_create(int pid, const char *program, const char *labels);
void origin_release(struct origin *origin);

struct row_key {
	struct stack *stack;
	struct origin *origin;
	uint32_t tid;
	int32_t state;		     /* See daemon/state.h. */
	char thread[WIRE_NAME_SIZE]; /* Padded with zeros. */
};

struct row {
	struct row_key key;
	int64_t count, time_ns;
	UT_hash_handle hh;
};

struct recording {
	struct row *rows;
	ARRAY(char *) comments;
	struct binary *program; /* Of the first process; may be NULL. */
	int64_t period_ns;
	bool has_wall;
	int64_t start_unix_ns, start_ns, end_ns;
	uint64_t changes; /* Grows with every addition. */
};

struct recording *recording_create(void);
void recording_free(struct recording *recording); /* Accepts NULL. */

/* Takes its own references. */
void recording_add(struct recording *recording, const struct row_key *key, int64_t count,
		   int64_t time_ns);
/* Adds `key=value` unless it is there, or there are very many. */
void recording_comment(struct recording *recording, const char *key, const char *value);
bool recording_has_comment(const struct recording *recording, const char *key);
void recording_set_program(struct recording *recording,
			   struct binary *program); /* The first one stays. */

/* Moves the start back to `time_ns`: a process begins a moment before its hello is read. */
void recording_reach_back(struct recording *recording, int64_t time_ns);

/* Returns what has been recorded until now. With `restart`, the next span begins empty, but for its
 * comments. */
struct recording *recording_snapshot(struct recording *recording, bool restart);
