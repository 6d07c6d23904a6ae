/* daemon/collector/output/writer.h: turns recordings into files, one at a time. Each is written by
 * a child process once its frames are named, so the event loop never waits for a disk. If that
 * process dies, another tries. */
#pragma once
#include "daemon/collector/aggregate/recording.h"
#include "formats/pprof/pprof.h"

struct write_result {
	int deaths;	      /* Of earlier writers of this job. */
	struct error failure; /* Empty if all went well. */
	/* The rest is for the job's own two functions. */
	char rescue_path[512];
	struct pprof_extent extent;
	int64_t size, cpu_ns;
};

struct write_job {
	struct recording *recording; /* Is taken over. */
	int64_t deadline_ns;	     /* What has no name by then keeps its offset. */
	bool skips_fingerprints;
	void (*prepare)(void *context); /* Before each try; may be NULL. */
	/* This one runs in the child. */
	void (*deliver)(void *context, const struct profile *profile, struct write_result *result);
	void (*on_done)(void *context, const struct write_result *result);
	void *context;
};

void writer_submit(struct write_job job);

/* `file` is lent, and is -1 after a failure. */
typedef void encoded_callback(void *context, int file, const char *failure);

/* Submits a job that writes a sealed file in memory. */
void writer_encode(struct recording *recording, int64_t deadline_ns, encoded_callback *on_encoded,
		   void *context);
void writer_hurry(int64_t deadline_ns); /* Brings the later deadlines forward. */

bool writer_is_idle(void);
