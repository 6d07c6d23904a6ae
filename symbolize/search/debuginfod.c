#include "symbolize/search/debuginfod.h"
#include "common/optional_library.h"
#include "symbolize/elf/problem.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Declared here, as its header is in a package that nothing else needs. */
struct client_library {
	void *(*begin)(void);
	int (*find)(void *client, const uint8_t *build_id, int size, char **path);
	void (*end)(void *client);
};

static const char *const symbols[] = { "debuginfod_begin", "debuginfod_find_debuginfo",
				       "debuginfod_end" };
/* With libcurl it brings in dozens of libraries. */
static const struct optional_library library = { "libdebuginfod.so.1", "libdebuginfod1",
						 "DEBUGINFOD_URLS", symbols, COUNT_OF(symbols) };

int debuginfod_fetch(struct elf_bytes build_id, char **path, struct error *problem)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	if (!urls || !urls[strspn(urls, " ")])
		return -1;

	struct client_library debuginfod;
	struct error err;
	if (!optional_library_load(&library, &debuginfod, &err)) {
		NOTE_PROBLEM(problem, "%s", err.message);
		return -1;
	}
	void *client = debuginfod.begin();
	int result = client ? debuginfod.find(client, build_id.data, build_id.size, path) : -ENOMEM;
	if (client)
		debuginfod.end(client);
	if (result < 0 && result != -ENOENT)
		NOTE_PROBLEM(problem, "debuginfod gave no debug file: %s", strerror(-result));
	return MAX(result, -1);
}
