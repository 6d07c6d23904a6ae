/* common/module_glob.h: how users name files and modules. Nothing here allocates, as the sampler
 * uses it too. */
#pragma once
#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Names such as `operator[]` and `[lost]` are meant as they are. */
static inline bool glob_matches(const char *glob, const char *text)
{
	return strcmp(glob, text) == 0 || fnmatch(glob, text, 0) == 0;
}

/* The whole path, or its end from any folder on. */
static inline bool path_glob_matches(const char *glob, const char *path)
{
	for (const char *tail = path; *tail; tail += strcspn(tail, "/"), tail += *tail == '/')
		if (glob_matches(glob, tail))
			return true;
	return false;
}

/* `libz` and `libz.so` both name libz.so.1. */
static inline bool module_glob_matches(const char *glob, const char *path)
{
	char name[NAME_MAX + 1];
	const char *slash = strrchr(path, '/');
	snprintf(name, sizeof name, "%.*s", NAME_MAX, slash ? slash + 1 : path);
	for (char *dot; strstr(name, ".so") && (dot = strrchr(name, '.'));) {
		*dot = '\0';
		if (glob_matches(glob, name))
			return true;
	}
	return path_glob_matches(glob, path);
}
