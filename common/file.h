/* common/file.h: whole files, read and written. Errors name the file. Not for the sampler. */
#pragma once
#include "common/error.h"

#include <stddef.h>
#include <stdint.h>

struct bytes {
	uint8_t *data;
	size_t size;
};

/* Reads a file or a pipe of at most `limit` bytes. On success the caller frees out->data. */
MUST_CHECK bool file_read(const char *path, size_t limit, struct bytes *out, struct error *err);

enum file_flags {
	FILE_PRIVATE = 0,
	FILE_SYNCED = 1, /* Waits for the disk, so that a power cut cannot leave half a file. */
	FILE_SHARED = 2, /* A new file is left to the umask, and not its owner's alone. */
};

/* Writes a temporary file beside `path` and renames it: readers see the old file or the whole new
 * one, which keeps the old one's mode and owner, and a failure leaves only the old. A symlink
 * stays, and its target is replaced. A FIFO, a device or /dev/stdout is written through instead. */
MUST_CHECK bool file_write(const char *path, struct bytes content, enum file_flags flags,
			   struct error *err);

/* Waits for room even if `fd` is non-blocking. Returns 0 or an errno. */
int file_write_all(int fd, struct bytes content);
