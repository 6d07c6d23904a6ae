/* formats/other/folded.h: folded stacks, with a line `root;caller;leaf COUNT` for each. */
#pragma once
#include "common/file.h"
#include "formats/profile/profile.h"

#include <stdio.h>

/* Whether the line ends in something like a count. */
bool folded_recognises(const char *first_line);
/* On success the caller owns *out, whose one type is samples/count. */
MUST_CHECK bool folded_decode(struct bytes content, struct profile **out, struct error *err);

/* Writes the values of one type, none of which is negative, in the order of the names. */
void folded_write(const struct profile *profile, size_t type, FILE *out);
