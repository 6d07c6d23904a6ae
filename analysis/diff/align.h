/* analysis/diff/align.h: which line of a function's old text became which of its new, told from
 * the fingerprints of the sampled lines and their neighbours. */
#pragma once
#include "formats/profile/fingerprint.h"

struct aligned_line {
	const struct line_print *print;
	bool is_sampled;		    /* In this function. The others are only context. */
	struct aligned_line *partner;	    /* Starts as NULL. */
	size_t gap, from_anchor, to_anchor; /* Private. */
};

typedef ARRAY(struct aligned_line) aligned_lines; /* In order. */

/* Sets the partners. False, with none set, if there are too many lines to compare. */
MUST_CHECK bool align_lines(aligned_lines *old, aligned_lines *new);
