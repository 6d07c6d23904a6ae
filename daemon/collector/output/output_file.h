/* daemon/collector/output/output_file.h: a file that a private collector was asked for. */
#pragma once
#include "daemon/collector/output/writer.h"

struct output_file {
	const char *path; /* Borrowed. */
	int stream;	  /* Likewise; see common/protocol/output.h. */
};

bool output_file_is_written_once(struct output_file file); /* A stream or a FIFO. */

/* If the file cannot be written, the profile is saved elsewhere, and `rescue_path` says where.
 * `notice` tells the user either way. Both are lent. */
typedef void output_callback(const char *path, const struct wire_notice *notice,
			     const char *rescue_path);

/* Takes over the recording. It makes its own copies of the rest. */
void output_file_write(struct output_file file, struct recording *recording,
		       output_callback *on_done);
