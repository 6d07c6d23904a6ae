/* sampler/sys/proc_file.h: small files in /proc, without stdio. Safe in signal context. */
#pragma once
#include <stdbool.h>

enum { PROC_PATH_SIZE = 48 };

void proc_path(char path[PROC_PATH_SIZE], const char *before, unsigned number, const char *after);

/* Neither is true of a file that cannot be read. `text` is shorter than 64 bytes. */
bool proc_file_is(const char *path, const char *text);
bool proc_file_differs(const char *path, const char *text);
