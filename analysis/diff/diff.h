/* analysis/diff/diff.h: what changed between two versions of a program, by line or by function. */
#pragma once
#include "analysis/select/metric.h"

struct diff_run {
	const struct profile *profile; /* After any filters. */
	struct metric metric;	       /* Its total is the one before them. */
};

/* One version. It has at least one run. */
struct diff_side {
	const char *name;	      /* As the user gave it. */
	const struct profile *merged; /* All the runs as one. */
	const struct diff_run *runs;
	size_t run_count;
	double runnable_ns; /* A run's mean wait for a CPU, whether it is compared or not. */
	double scale;	    /* Of its amounts, to allow for a difference in length. 0 is as 1. */
};

static inline double side_scale(struct diff_side side)
{
	return side.scale > 0 ? side.scale : 1;
}

struct diff_options {
	bool by_function;
	bool is_gate;	   /* Waits for a CPU have been left out, and `fail_above` is set. */
	double fail_above; /* In percent of the old total. */
	bool self; /* Count a sample only for its leaf, not for all that are on its stack. */
};

/* How a row's two sides belong together. */
enum diff_pairing {
	DIFF_SAME,
	DIFF_MOVED,    /* The same text, at another line or in another function. */
	DIFF_EDITED,   /* Other text; it may have moved too. */
	DIFF_GUESSED,  /* No fingerprints: paired by their places and callees. */
	DIFF_OLD_ONLY, /* Removed, or not sampled in the new version. */
	DIFF_NEW_ONLY,
};

/* Strings are borrowed from the profiles and never NULL. Values are means over the runs. */
struct diff_row {
	const char *function, *file; /* The new version's, if it has the row. */
	const char *old_function, *old_file;
	int64_t old_line, new_line; /* 0 if unknown or absent. For a function, its first. */
	int64_t old, new, delta;
	int64_t old_self, new_self;
	int64_t old_calls, new_calls; /* As call_count_shown(). */
	double margin; /* The largest delta that noise explains; NAN if that is unknown. */
	bool significant;
	enum diff_pairing pairing;
	/* Another row tells the same better: this one only calls it, is a library's inside, or is
	 * where an idle thread waits. */
	bool is_echo;
};

struct diff {
	struct diff_side old, new;
	struct diff_options options;
	const char *metric, *unit;
	bool has_calls;		      /* Every run is exact. */
	int64_t old_total, new_total; /* Before any filters. */
	struct diff_row whole;	      /* All the samples that the filters left. It has no names. */
	ARRAY(struct diff_row) rows;  /* Largest change first. */
	ARRAY(char *) warnings;
};

/* The sides must outlive *out. Fails if their metrics cannot be compared. */
MUST_CHECK bool diff_compute(struct diff_side old, struct diff_side new,
			     struct diff_options options, struct diff *out, struct error *err);
void diff_free(struct diff *diff);

/* "same", "moved", "edited", "guessed", "old only" or "new only". */
const char *diff_pairing_name(enum diff_pairing pairing);
/* What follows the whole's change, such as ", within noise"; may be empty. */
const char *diff_verdict(const struct diff *diff);
/* What the waits for a CPU have to do with it, for the caller to free; NULL if little. */
char *diff_crowding_note(const struct diff *diff);
/* A sentence or two on what `significant` covers here, and what it does not. */
const char *diff_noise_note(const struct diff *diff);

/* The largest rise, of a row or of the whole, that is above the gate's limit and that noise does
 * not explain. NULL if there is none, or no gate. */
const struct diff_row *diff_failure(const struct diff *diff);
