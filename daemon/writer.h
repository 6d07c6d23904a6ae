/* daemon/writer.h: turns recordings into files, one at a time and in order. Each is written by a
 * child process once its places are named, so the event loop never waits for a disk. */
#pragma once
#include "daemon/recording.h"

/* `failure` is NULL if the file was written. */
typedef void writer_callback(const char *path, const char *failure);

/* Takes over `recording`. */
void writer_submit(struct recording *recording, const char *path, writer_callback *on_done);
bool writer_is_idle(void);
