/* cli/options/options.h: the values of options that several commands have. `flag` is for the
 * message. */
#pragma once
#include "common/error.h"
#include "report/data/format.h"

#include <stddef.h>
#include <stdint.h>

/* `words` ends with NULL. Returns the index of `word` in it, or -1 with `err` set. */
int option_choice(const char *flag, const char *word, const char *const *words, struct error *err);
MUST_CHECK bool option_format(const char *word, enum output_format *out, struct error *err);
/* A whole number. 0 stands for no limit, and gives SIZE_MAX. */
MUST_CHECK bool option_limit(const char *flag, const char *text, size_t *out, struct error *err);
/* From 0 to 100, with or without a % sign. */
MUST_CHECK bool option_percent(const char *flag, const char *text, double *out, struct error *err);
