/* daemon/collector/aggregate/row.h: samples added up by all that tells them apart. A table of rows
 * starts as NULL. */
#pragma once
#include "daemon/collector/aggregate/label_set.h"
#include "daemon/collector/aggregate/sample_kind.h"
#include "daemon/collector/aggregate/wait_object.h"
#include "formats/profile/timeline.h"

/* One process image, as its samples are labelled. It outlives the process. */
struct origin {
	size_t references;
	int pid, parent;
	char *program, *labels;
	char *command; /* The latest that was seen; may be empty. */
	struct interval lifetime;
	const struct row_timeline *listed_in;
	struct function_filter *filter; /* Of its counted calls. Owned; may be NULL. */
};

struct origin *origin_create(int pid, const char *program, const char *labels);
void origin_set_command(struct origin *origin, const char *command);
void origin_hold(struct origin *origin);
void origin_release(struct origin *origin); /* Accepts NULL. */

/* It is hashed as bytes, so it has no padding. */
struct row_key {
	/* Of calls, as in call_chain.h. NULL for time during a pause, which is weighed like any
	 * other but reaches no recording. */
	struct stack *stack;
	struct label_set *labels;
	struct wait_tags tags;
	struct origin *origin;
	int64_t kind; /* An enum sample_kind. */
	uint32_t tid;
	int32_t state; /* Of time, see state.h; of the heap, the logarithm of its grain. */
	char thread[WIRE_NAME_SIZE]; /* Padded with zeros. */
};

struct row {
	struct row_key key;
	struct values values, saved; /* The second as of the last checkpoint. */
	struct interval extent;	     /* All zeros if unknown. */
	int64_t unplaced_ns;	     /* Time that is too little for a slice so far. */
	uint32_t place;		     /* In its recording's timeline, plus 1; or 0. */
	UT_hash_handle hh;
};

struct row *rows_find(struct row *rows, const struct row_key *key);
/* These take their own references. The second makes no row for nothing, and then returns NULL; but
 * a level that is nothing must replace those of earlier snapshots. */
struct row *rows_find_or_add(struct row **rows, const struct row_key *key);
struct row *rows_add(struct row **rows, const struct row_key *key, struct values values,
		     struct interval when);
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
