/* interpreters/remote_reader.h: a script_reader for another process. It reads by the page, since an
 * interpreter's objects are small and lie together. */
#pragma once
#include "interpreters/capture.h"

enum { REMOTE_PAGES = 32, REMOTE_PAGE_BYTES = 4096 };

struct remote_reader {
	struct script_reader reader;
	/* Private. */
	int memory_fd;
	uint64_t addresses[REMOTE_PAGES];
	uint8_t pages[REMOTE_PAGES][REMOTE_PAGE_BYTES];
};

/* Forgets what it has read. `rest` has all but the way to read. */
struct script_reader *remote_reader_start(struct remote_reader *remote, int memory_fd,
					  struct script_reader rest);
