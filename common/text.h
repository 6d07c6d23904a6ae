/* common/text.h: text that came from users, programs and files. Not for the sampler. */
#pragma once
#include "common/memory.h"

#include <string.h>

bool text_is_utf8(const char *text);

/* These return a copy for the caller to free. */

/* Each byte that is not UTF-8 becomes U+FFFD. */
NEVER_NULL char *text_as_utf8(const char *text);
/* Whatever a terminal would obey rather than show is spelled out, such as \x1b or \u202e. */
NEVER_NULL char *text_for_terminal(const char *text);
/* Spaces fill up to every fourth column. */
NEVER_NULL char *text_without_tabs(const char *text);

/* What follows the last slash, within `path`. */
const char *text_base_name(const char *path);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* In a list of strings that each end in NUL. */
static inline const char *next_string(const char *text)
{
	return text + strlen(text) + 1;
}
