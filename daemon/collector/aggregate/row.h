/* daemon/collector/aggregate/row.h: time added up by stack, thread and state. A table of rows
 * starts as NULL. */
#pragma once
#include "daemon/collector/code/stack.h"

/* One process image, as its samples are labelled. */
struct origin {
	size_t references;
	int pid;
	char *program, *labels;
	/* If so, its stacks are as in daemon/collector/aggregate/call_chain.h, and its counts are
	 * calls. */
	bool counts_calls;
	struct function_filter *filter; /* Owned; may be NULL. */
	struct steering *steering; /* Likewise; see daemon/collector/target/labels_and_pause.h. */
};

struct origin *origin_create(int pid, const char *program, const char *labels);
void origin_hold(struct origin *origin);
void origin_release(struct origin *origin); /* Accepts NULL. */

struct row_key {
	struct stack *stack;
	struct origin *origin;
	uint32_t tid;
	int32_t state;		     /* See daemon/collector/aggregate/state.h. */
	char thread[WIRE_NAME_SIZE]; /* Padded with zeros. */
};

struct row {
	struct row_key key;
	int64_t count, time_ns;
	int64_t saved_count, saved_ns; /* At the last checkpoint. */
	UT_hash_handle hh;
};

/* Takes its own references. Makes no row for nothing. */
void rows_add(struct row **rows, const struct row_key *key, int64_t count, int64_t time_ns);
void rows_remove(struct row **rows, struct row *row); /* And frees it. */
void rows_free(struct row **rows);

/* A confused client may claim any amount. Neither number is negative. */
static inline int64_t add_saturating(int64_t a, int64_t b)
{
	return a > INT64_MAX - b ? INT64_MAX : a + b;
}

/* Takes one weight's share of some time. The shares add up exactly. */
static inline int64_t take_share(int64_t *time_left, int64_t *weight_left, int64_t weight)
{
	int64_t share = weight >= *weight_left || !*weight_left
				? *time_left
				: (int64_t)((__int128)*time_left * weight / *weight_left);
	*time_left -= share;
	*weight_left = MAX(0, *weight_left - weight);
	return share;
}
