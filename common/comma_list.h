/* common/comma_list.h: lists of patterns in one string, where `\,` is a comma within a pattern. */
#pragma once
#include <stdbool.h>

/* Moves the first pattern of `*list` to `pattern`, which has room for the whole list. False if
 * there is none. */
static inline bool comma_list_take(const char **list, char *pattern)
{
	const char *at = *list;
	while (*at == ',')
		at++;
	bool found = *at;
	for (; *at && *at != ','; at++) {
		at += at[0] == '\\' && at[1] == ',';
		*pattern++ = *at;
	}
	*pattern = '\0';
	*list = at;
	return found;
}
