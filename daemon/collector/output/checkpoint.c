#include "daemon/collector/output/checkpoint.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "daemon/collector/output/writer.h"

/* Writing the whole file may take one part in so many of the time. */
enum { WHOLE_SHARE = 100, MAX_FILE_SIZE = 1 << 30 };
#define MAX_NAMING_NS SECOND_NS

static const char *file_path;
static struct pprof_extent extent; /* Zero if the next must be whole. */
static int64_t file_size, whole_due_ns;

void checkpoint_forget(void)
{
	extent = (struct pprof_extent){ 0 };
}

/* The file is replaced even so, as a kill in the middle of appending would spoil it. */
static void deliver(void *unused, const struct profile *profile, struct write_result *result)
{
	(void)unused;
	struct bytes file = { 0 };
	struct error err = { "the file has changed" };
	bool can_go_on = !extent.strings ||
			 (file_read(file_path, MAX_FILE_SIZE, &file, &err) &&
			  (int64_t)file.size == file_size && extent.types == profile->types.count);
	result->extent = extent;
	struct bytes part = pprof_encode_part(profile, &result->extent);
	file.data = xreallocarray(file.data, file.size + part.size, 1);
	memcpy(file.data + file.size, part.data, part.size);
	file.size += part.size;
	if (!can_go_on || !file_write(file_path, file, FILE_PRIVATE, &err))
		result->failure = err;
	result->size = (int64_t)file.size;
	result->cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	free(file.data);
	free(part.data);
}

static void conclude(void *unused, const struct write_result *result)
{
	(void)unused;
	if (!extent.strings)
		whole_due_ns = clock_ns(CLOCK_MONOTONIC) + WHOLE_SHARE * result->cpu_ns;
	extent = result->extent;
	file_size = result->size;
	if (result->failure.message[0])
		checkpoint_forget();
}

void checkpoint_write(struct recording *recording, const char *path, const char *warning)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	if (now_ns >= whole_due_ns)
		checkpoint_forget();
	file_path = path;
	struct recording *part = recording_checkpoint(recording, !extent.strings);
	if (warning)
		recording_comment(part, "warning", warning);
	writer_submit((struct write_job){ .recording = part,
					  .deadline_ns = now_ns + MAX_NAMING_NS,
					  .skips_fingerprints = extent.strings,
					  .deliver = deliver,
					  .on_done = conclude });
}
