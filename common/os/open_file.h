/* common/os/open_file.h: all of a file that is open already, where no path can name it. */
#pragma once
#include "common/file.h"

#include <sys/types.h>

/* All from `offset` on, whatever the file's position. The caller frees out->data. */
MUST_CHECK bool open_file_read(int file, off_t offset, int max_mib, struct bytes *out,
			       struct error *err);
MUST_CHECK bool open_file_write(int file, const void *bytes, size_t size, struct error *err);
