/* /debug/pprof/: a profile of the next seconds, or the heap as it is now. */
#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/subprocess.h"
#include "common/parse_seconds.h"
#include "daemon/service/http/routes.h"
#include "daemon/service/profile_file.h"
#include "daemon/service/workers/capture.h"
#include "formats/profile/copy.h"
#include "formats/profile/heap.h"
#include "formats/profile/memory_chart.h"
#include "formats/profile/merge.h"
#include "formats/profile/wait_labels.h"

#include <string.h>

enum { USUAL_SECONDS = 30, MAX_SECONDS = 300, MAX_AT_ONCE = 64 };

/* The CPU profile has the first two, as Go's does: Pyroscope would file it under any `wall`. */
enum { SAMPLES, CPU, WALL };
static const struct value_type types[] = {
	[SAMPLES] = { "samples", "count" },
	[CPU] = { "cpu", "nanoseconds" },
	[WALL] = { "wall", "nanoseconds" },
};

struct live {
	struct request *request;
	bool is_heap;
	size_t type; /* The default one. Of time, it is also the last. */
	const char *file_name;
	int64_t start_unix_ns, duration_ns;
	struct capture *capture;
	struct subprocess *subprocess;
	/* What the capture lends. The subprocess has its own copy of the process. */
	const int *files;
	size_t file_count;
	const char *warning;
};

static int under_way;

static struct profile *empty_profile(const struct live *live)
{
	if (live->is_heap)
		return heap_profile_create(live->type);
	struct profile *profile = profile_create();
	for (size_t i = 0; i <= live->type; i++)
		profile_add_type(profile, types[i].name, types[i].unit);
	profile->default_type = live->type;
	profile->period_type = profile->types.items[CPU];
	return profile;
}

/* Just the reply's types, and the samples that have some of its time or memory. */
static struct profile *narrow(const struct live *live, const struct profile *from)
{
	struct profile *profile = empty_profile(live);
	profile->period = profile->period ?: from->period;
	/* pprof prints every comment, and a whole machine's commands would bury its report. */
	bool is_one_service = request_argument(live->request, "service");
	ARRAY_FOREACH(comment, from->comments)
		if ((is_one_service || !comment_value(*comment, "command")) &&
		    !comment_value(*comment, COMMENT_MEMORY_CHART))
			profile_add_comment(profile, "%s", *comment);
	ARRAY_FOREACH(mapping, from->mappings)
		profile_add_mapping(profile, mapping);
	size_t sources[HEAP_TYPES] = { 0 };
	for (size_t i = 0; i < profile->types.count; i++)
		if (!profile_find_type(from, profile->types.items[i].name, &sources[i]))
			sources[i] = SIZE_MAX;
	if (!live->is_heap && live->type == WALL && from->default_type == sources[CPU])
		profile_add_comment(profile, "warning=some programs leave out their blocked time");

	ARRAY_FOREACH(sample, from->samples) {
		int64_t values[HEAP_TYPES] = { 0 };
		for (size_t i = 0; i < profile->types.count; i++)
			values[i] = sources[i] == SIZE_MAX ? 0 : sample->values[sources[i]];
		if (live->is_heap ? !values[HEAP_ALLOC_SPACE] && !values[HEAP_INUSE_SPACE]
				  : !values[live->type])
			continue;
		AUTO_FREE uint32_t *stack = xcalloc(sample->depth, sizeof *stack);
		for (uint32_t i = 0; i < sample->depth; i++)
			stack[i] = profile_copy_location(profile, from, sample->stack[i]);
		AUTO_FREE struct label *labels = xcalloc(sample->label_count, sizeof *labels);
		uint32_t count = 0;
		for (uint32_t i = 0; i < sample->label_count; i++)
			if (!label_is_detail(sample->labels[i].key))
				labels[count++] = sample->labels[i];
		profile_add_sample(profile,
				   &(struct sample){ stack, labels, values, sample->depth, count });
	}
	return profile;
}

static bool add_file(const struct live *live, int file, struct profile *whole, struct error *err)
{
	AUTO(profile_release) struct profile *read = NULL;
	if (!profile_file_read(file, 0, &read, err))
		return false;
	AUTO(profile_release) struct profile *part = narrow(live, read);
	/* A collector that was held up has sampled for longer than was asked. */
	int64_t duration_ns = MAX(whole->duration_ns, read->duration_ns);
	/* Each user's part is of the same time, so their heaps add up. */
	part->start_unix_ns = live->start_unix_ns;
	part->duration_ns = whole->duration_ns = SECOND_NS;
	bool is_merged = profile_merge(whole, part, err);
	whole->duration_ns = duration_ns;
	return is_merged;
}

static bool write_reply(void *context, int output, struct error *err)
{
	const struct live *live = context;
	AUTO(profile_release) struct profile *whole = empty_profile(live);
	for (size_t i = 0; i < live->file_count; i++)
		if (!add_file(live, live->files[i], whole, err))
			profile_add_comment(whole, "warning=one user's part is missing: %s",
					    err->message);
	if (live->warning)
		profile_add_comment(whole, "warning=%s", live->warning);
	const char *service = request_argument(live->request, "service");
	if (whole->samples.count == 0)
		profile_add_comment(whole, "warning=%s%s %s",
				    service ? "nothing of the service " : "nothing", service ?: "",
				    live->is_heap ? "has a sampled heap; that takes SLEEPY_HEAP=1"
						  : "was sampled in this time");
	whole->start_unix_ns = live->start_unix_ns;
	whole->duration_ns = MAX(whole->duration_ns, live->duration_ns);
	return profile_file_write(output, whole, err);
}

static void send_reply(void *context, int output, const char *failure)
{
	struct live *live = context;
	live->subprocess = NULL;
	if (failure)
		request_reply_line(live->request, HTTP_FAILED, "%s", failure);
	else
		request_reply_file(live->request, "application/octet-stream", live->file_name,
				   output);
}

static void on_captured(void *context, const int *files, size_t count, const char *warning)
{
	struct live *live = context;
	live->capture = NULL;
	live->files = files;
	live->file_count = count;
	live->warning = warning;
	live->subprocess =
		subprocess_start(&(struct subprocess_order){ .user = user_without_rights(),
							     .work = write_reply,
							     .on_done = send_reply,
							     .context = live,
							     .fds = files,
							     .fd_count = count });
}

static void release(void *context)
{
	struct live *live = context;
	if (live->capture)
		capture_cancel(live->capture);
	if (live->subprocess)
		subprocess_cancel(live->subprocess);
	free(live);
	under_way--;
}

static void serve(struct request *request, bool is_heap, size_t type, const char *file_name)
{
	const char *seconds = request_argument(request, "seconds");
	int64_t duration_ns = is_heap ? 0 : USUAL_SECONDS * SECOND_NS;
	struct error err;
	if (seconds && (!parse_seconds("seconds", seconds, &duration_ns, &err) ||
			duration_ns > MAX_SECONDS * SECOND_NS)) {
		request_reply_line(request, HTTP_BAD_REQUEST,
				   "seconds must be from 0.01 to %d, not '%s'", MAX_SECONDS,
				   seconds);
		return;
	}
	if (under_way == MAX_AT_ONCE) {
		request_reply_line(request, HTTP_UNAVAILABLE,
				   "%d profiles are being taken already; try again", MAX_AT_ONCE);
		return;
	}
	under_way++;
	struct live *live = xcalloc(1, sizeof *live);
	*live = (struct live){ .request = request,
			       .is_heap = is_heap,
			       .type = type,
			       .file_name = file_name,
			       .start_unix_ns = clock_ns(CLOCK_REALTIME),
			       .duration_ns = duration_ns };
	request_defer(request, release, live);
	live->capture =
		capture_start(request_argument(request, "service"), duration_ns, on_captured, live);
}

void web_serve_cpu(struct request *request)
{
	serve(request, false, CPU, "cpu.pb.gz");
}

void web_serve_wall(struct request *request)
{
	serve(request, false, WALL, "wall.pb.gz");
}

void web_serve_heap(struct request *request)
{
	serve(request, true, HEAP_INUSE_SPACE, "heap.pb.gz");
}

void web_serve_allocs(struct request *request)
{
	serve(request, true, HEAP_ALLOC_SPACE, "allocs.pb.gz");
}
