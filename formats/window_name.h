/* formats/window_name.h: what the path of a file in sleepyd's store tells without its being opened.
 * Such a window is SERVICE/START.pb.gz, where START is like 20261225T153000Z-123456789. */
#pragma once
#include "common/memory.h"

/* In nanoseconds since 1970; 0 if the file's name is not a window's. */
int64_t window_name_start(const char *file_name);
/* The service that a folder is named after, for the caller to free. */
NEVER_NULL char *window_name_service(const char *folder_name);
/* Whether the folder holds only the start of a long name, which its windows have in full. */
bool window_name_is_cut(const char *folder_name);

/* A service's windows mostly follow each other, so that one has ended when the next starts. But
 * those of two workers overlap, and then only the file's time shows that one may reach beyond a
 * moment. A time that is much later than the start is that of a copy. */
#define WINDOW_OVERLAP_NS (7200 * SECOND_NS)

static inline bool window_was_written_after(int64_t start_unix_ns, int64_t written_unix_ns,
					    int64_t moment_unix_ns)
{
	return written_unix_ns > moment_unix_ns &&
	       written_unix_ns - start_unix_ns < WINDOW_OVERLAP_NS;
}
