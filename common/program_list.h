/* common/program_list.h: SLEEPY_PROGRAMS, the globs that choose the programs to be sampled. */
#pragma once
#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* `name` is argv[0]. A glob with a slash is held against all of it, any other against its base. No
 * list, or an empty one, chooses every program. Allocates nothing itself. */
static inline bool program_list_chooses(const char *globs, const char *name)
{
	const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
	for (const char *at = globs; at && *at; at += *at == ',') {
		char glob[NAME_MAX + 1];
		at += strspn(at, " ");
		size_t length = strcspn(at, ",");
		snprintf(glob, sizeof glob, "%.*s", (int)length, at);
		if (fnmatch(glob, strchr(glob, '/') ? name : base, 0) == 0)
			return true;
		at += length;
	}
	return !globs || !*globs;
}
