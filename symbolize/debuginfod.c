#include "symbolize/debuginfod.h"
#include "symbolize/problem.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define CLIENT_LIBRARY "libdebuginfod.so.1"

int debuginfod_fetch(struct elf_bytes build_id, char **path, struct error *problem)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	if (!urls || !urls[strspn(urls, " ")])
		return -1;

	/* Loaded on demand and for good: with libcurl it brings in dozens of libraries. */
	void *library = dlopen(CLIENT_LIBRARY, RTLD_LAZY);
	void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;
	int (*find)(void *, const uint8_t *, int, char **) =
		library ? dlsym(library, "debuginfod_find_debuginfo") : NULL;
	void (*end)(void *) = library ? dlsym(library, "debuginfod_end") : NULL;
	void *client = begin && find && end ? begin() : NULL;
	if (!client) {
		NOTE_PROBLEM(problem,
			     "DEBUGINFOD_URLS is set, but " CLIENT_LIBRARY " cannot be loaded");
		return -1;
	}
	int result = find(client, build_id.data, build_id.size, path);
	end(client);
	if (result < 0 && result != -ENOENT)
		NOTE_PROBLEM(problem, "debuginfod gave no debug file: %s", strerror(-result));
	return MAX(result, -1);
}
