/* daemon/service/push/spool.h: where windows wait to be pushed: DIR/.push/START-UID-TAG.window.
 *
 * A file holds a header, the service's name and the window. Its sender keeps its progress in the
 * header and empties the file when it is done, so it needs no rights beyond the open file.
 * All of this blocks, and works in the current folder: it is for subprocesses. */
#pragma once
#include "common/memory.h"
#include "daemon/service/window.h"

/* Creates the spool if need be, and makes it the current folder. */
MUST_CHECK bool spool_enter(const char *store, struct error *err);
MUST_CHECK bool spool_add(const struct window *window, struct error *err);

struct spool_entry {
	char name[64];
	int64_t start_unix_ns; /* The time to file it under. */
	uid_t uid;
	int64_t size;
};

typedef ARRAY(struct spool_entry) spool_entries;

/* The windows that wait, the oldest first. The caller frees the items. */
spool_entries spool_list(void);
/* Whether Pyroscope would still take it. */
bool spool_is_timely(const struct spool_entry *entry);

struct spool_census {
	int64_t waiting, untimely, evicted;
};

/* Deletes what is done or untimely. Beyond `max_bytes`, it deletes the oldest windows of whichever
 * user has the most. */
struct spool_census spool_tidy(int64_t max_bytes);

struct spool_progress {
	uint32_t parts_done, parts_refused;
	uint32_t retries; /* Of the next part. */
	uint32_t crashes; /* While the window was being read. */
};

struct spooled_window {
	struct spool_progress progress;
	char *service; /* The caller frees it. */
	off_t profile_offset;
};

MUST_CHECK bool spool_read(int file, struct spooled_window *out, struct error *err);
MUST_CHECK bool spool_save_progress(int file, struct spool_progress progress, struct error *err);
MUST_CHECK bool spool_finish(int file, struct error *err);
