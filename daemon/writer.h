/* daemon/writer.h: turns recordings into files, one at a time. Each is written by a
 * child process once its places are named, so the event loop never waits for a disk. */
#pragma once
#include "daemon/recording.h"

/* `failure` is NULL if the file was written. */
typedef void writer_callback(const char *path, const char *failure);

/* Takes over `recording`. */
void writer_submit(struct recording *recording, const char *path, writer_callback *on_done);

/* `file` is lent, and is -1 after a failure. */
typedef void encoded_callback(void *context, int file, const char *failure);

/* Likewise, into a sealed file in memory. What has no name by the deadline keeps its offset. */
void writer_encode(struct recording *recording, int64_t deadline_ns, encoded_callback *on_encoded,
		   void *context);
void writer_hurry(int64_t deadline_ns); /* Brings the later deadlines forward. */

bool writer_is_idle(void);
