/* formats/profile/pattern.h: how users name frames: `Class::`, `Class::method` or `function` (whole
 * names, with or without namespace; globs allowed), `/regex/`, `file:GLOB` or `module:GLOB`. */
#pragma once
#include "formats/profile/profile.h"

#include <regex.h>

enum pattern_kind {
	PATTERN_FUNCTION,
	PATTERN_CLASS,
	PATTERN_REGEX,
	PATTERN_FILE,
	PATTERN_MODULE,
};

struct pattern {
	const char *text; /* As typed; borrowed. */
	enum pattern_kind kind;
	char *glob;
	regex_t *regex;
};

MUST_CHECK bool pattern_parse(const char *text, struct pattern *out, struct error *err);
void pattern_free(struct pattern *pattern); /* Accepts all zeros. */

/* Whether one frame matches. Any of the strings may be NULL. */
bool pattern_matches(const struct pattern *pattern, const struct function *function,
		     const char *module_path);

/* Sets `matches[i]` for each location that matches, and leaves the rest. True if any does. */
bool pattern_mark(const struct pattern *pattern, const struct profile *profile, bool *matches);
