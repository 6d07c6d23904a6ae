/* analysis/waits/charges.h: puts together a profile whose time is that of one of a recording's
 * samples, and whose stack may be that of another. */
#pragma once
#include "common/key_set.h"
#include "formats/profile/copy.h"

/* It has no padding. */
struct charge {
	uint32_t owner; /* Whose labels it gets. */
	uint32_t cause; /* Whose stack and state; or NO_SAMPLE for time that no sample shows. */
	/* For a profile of waits: the marker that the owner's own stack follows, or NULL; its kind;
	 * and whether it is left out of the work. */
	const char *joint, *kind;
	uint64_t is_idle;
};

struct charge_sum {
	const struct charge *charge;
	double time_ns;
};

struct charges {
	const struct profile *from;
	size_t wall_type, cpu_type, counts_type;
	struct key_set keys;
	ARRAY(struct charge_sum) sums;
	slice_list slices; /* Their samples are places in `sums`. */
};

/* False unless the profile has wall time, with the blocked part. */
bool charges_open(const struct profile *from, struct charges *out);
/* With a slice, unless `when` is all zeros. */
void charges_add(struct charges *charges, struct charge charge, double time_ns,
		 struct interval when);
/* Frees all else. The profile has the types samples, cpu and `metric`, which is the default. */
struct profile *charges_close(struct charges *charges, const char *metric);
