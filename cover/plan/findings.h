/* cover/plan/findings.h: what a run has shown so far. */
#pragma once
#include "common/error.h"
#include "common/memory.h"
#include "cover/lcov/counts.h"

/* Starts zeroed. */
struct findings {
	struct counts counts;
	struct error failure; /* Why the counts are false; empty if they are not. */
	ARRAY(char *)
	notes; /* For the user, a line each: what is missing from the counts, and why. */
};

/* A note that is there already is not repeated. */
PRINTF_LIKE(2) void findings_note(struct findings *findings, const char *format, ...);
/* Warns if `merged` mixes versions of a source file. */
void findings_note_edits(struct findings *findings, const struct counts *merged);
void findings_free(struct findings *findings);
