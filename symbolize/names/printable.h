/* symbolize/names/printable.h: a cheap check that a string from a file is a name, not stray bytes.
 */
#pragma once
#include <stdbool.h>

/* Accepts NULL. Empty strings and control characters fail, as do bytes that UTF-8 never uses. */
static inline bool is_printable(const char *text)
{
	for (const char *c = text; c && *c; c++)
		if ((unsigned char)*c < ' ' || (unsigned char)*c > 0xf4)
			return false;
	return text && *text;
}
