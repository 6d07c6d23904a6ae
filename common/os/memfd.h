/* common/os/memfd.h: files in memory, by which the collector's processes hand each other
 * profiles, and a sampler its ring. */
#pragma once
#include "common/file.h"

#include <sys/types.h>

int memory_file_create(void); /* -1 on failure, which filling it reports. */
/* Writes the content and seals the file. The offset stays at its start. */
MUST_CHECK bool memory_file_fill(int file, struct bytes content, struct error *err);
/* Refuses any file but a sealed one, which can neither block nor change. The caller frees the
 * data. */
MUST_CHECK bool memory_file_read(int file, struct bytes *out, struct error *err);
bool memory_file_is_sealed(int file);

/* Opens for writing what the O_PATH descriptor `handle` refers to, if that is a memfd of `owner`.
 * Whoever has a handle need not have any right to the file. Returns -1 and sets errno otherwise. */
int memory_file_open_handle(int handle, uid_t owner);
