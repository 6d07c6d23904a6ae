/* common/suggest.h: what a user may have meant by a mistyped command, flag or key. */
#pragma once
#include "common/error.h"

#include <getopt.h>
#include <stddef.h>

/* How many letters must be added, dropped, replaced or swapped with a neighbour, without regard to
 * case. Only the start of a long text counts. */
size_t count_edits(const char *from, const char *to);

/* Start it with `typed` alone, and offer it each word that would have been right. */
struct suggestion {
	const char *typed;
	const char *word; /* The nearest so far, borrowed; NULL while none is near. */
	size_t edits;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);

/* Sets "unknown WHAT 'TYPED' (did you mean 'WORD'?)", and returns false. */
bool error_unknown(struct error *err, const char *what, const struct suggestion *suggestion);

/* Says why getopt_long(), whose letters start with ':' or "+:", has just returned `option`, which
 * is ':' or '?'. Returns false. */
bool error_bad_option(struct error *err, int option, char *const *argv,
		      const struct option *options);
