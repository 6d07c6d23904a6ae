/* analysis/calls.h: who calls a function, and what it calls, by line. */
#pragma once
#include "analysis/ranking.h"
#include "formats/profile/pattern.h"

struct calls {
	bool is_matched;	  /* By any frame, with or without this metric. */
	struct row whole;	  /* Only its amounts: the samples that hold a matching frame. */
	struct ranking functions; /* Those that match. */
	struct ranking callers;	  /* The lines that call them. */
	/* The functions that they call, a row for each calling line: `file` and `line` are the
	 * call's, and `location` is the caller's frame. */
	struct ranking callees;
};

/* A row's self time is what the called function itself took when called from there, and its calls
 * are those from there. */
struct calls calls_compute(const struct profile *profile, const struct metric *metric,
			   const struct pattern *pattern);
void calls_free(struct calls *calls);
