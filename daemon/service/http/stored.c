/* /, /report and /download: each reads the store in a subprocess. */
#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/event_loop.h"
#include "common/os/subprocess.h"
#include "common/protocol/paths.h"
#include "daemon/service/http/index.h"
#include "daemon/service/http/report.h"
#include "daemon/service/http/routes.h"
#include "daemon/service/http/survey.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>
#include <utlist.h>

enum { MAX_RUNNING = 2, MAX_JOBS = 32, TIMEOUT_SECONDS = 120, LONGEST_FILE_NAME = 100 };

enum product { INDEX, REPORT, DOWNLOAD };

struct job {
	struct request *request;
	enum product product;
	struct window_query query;
	struct subprocess *subprocess; /* NULL while it waits for its turn. */
	struct timer deadline;
	struct job *prev, *next;
};

static char *store;
static struct job *jobs; /* The oldest first. */
static struct timer next_turn;

void web_set_store(const char *folder)
{
	free(store);
	store = folder ? xstrdup(folder) : NULL;
}

static bool write_index(const struct window_query *query, int output, struct error *err)
{
	AUTO(window_list_free) window_list windows = query_windows(store, query);
	AUTO_FREE struct overview *overviews =
		xcalloc(query->service ? windows.count : 0, sizeof *overviews);
	if (query->service && !survey_windows(store, query, &windows, overviews, err))
		return false;
	FILE *out = fdopen(dup(output), "w");
	if (out)
		web_index_print(out, query, &windows, overviews);
	return (out && fclose(out) == 0) || error_from_errno(err, errno, "cannot write the page");
}

static bool work(void *context, int output, struct error *err)
{
	const struct job *job = context;
	if (job->product == INDEX)
		return write_index(&job->query, output, err);
	return web_report_write(store, &job->query,
				job->product == REPORT ? REPORT_HTML : REPORT_PPROF, output, err);
}

static char *download_name(const struct window_query *query)
{
	AUTO_FREE char *service = xstrndup(query->service, LONGEST_FILE_NAME);
	for (char *at = service; *at; at++)
		if (!isalnum((unsigned char)*at) && (*at != '-' || at == service))
			*at = '_';
	int64_t start_unix_ns = query->window_unix_ns ?: query->span.since_unix_ns;
	char stamp[UTC_STAMP_SIZE];
	utc_stamp(start_unix_ns / SECOND_NS, stamp);
	return xasprintf("%s-%s.pb.gz", service, start_unix_ns ? stamp : "all");
}

static void send_product(void *context, int output, const char *failure)
{
	struct job *job = context;
	job->subprocess = NULL;
	struct stat file;
	if (failure) {
		request_reply_line(job->request, HTTP_FAILED, "%s", failure);
	} else if (fstat(output, &file) == 0 && file.st_size == 0) {
		request_reply_line(job->request, HTTP_NOT_FOUND,
				   "no such window of the service %s is stored for the user %u",
				   job->query.service, job->query.uid);
	} else if (job->product == DOWNLOAD) {
		AUTO_FREE char *name = download_name(&job->query);
		request_reply_file(job->request, "application/octet-stream", name, output);
	} else {
		request_reply_file(job->request, "text/html; charset=utf-8", NULL, output);
	}
}

static void give_up(void *context)
{
	struct job *job = context;
	request_reply_line(job->request, HTTP_UNAVAILABLE,
			   "this took more than %d s; choose a shorter range, or run sleepy on the "
			   "store itself",
			   TIMEOUT_SECONDS);
}

/* A list never waits for reports, which can take long. */
static void start_jobs(void *unused)
{
	(void)unused;
	int lists = 0, reports = 0;
	struct job *job;
	DL_FOREACH(jobs, job) {
		int *earlier = job->product == INDEX ? &lists : &reports;
		if ((*earlier)++ >= MAX_RUNNING || job->subprocess)
			continue;
		job->subprocess =
			subprocess_start(&(struct subprocess_order){ .user = user_self(),
								     .work = work,
								     .on_done = send_product,
								     .context = job });
		loop_set_timer(&job->deadline,
			       clock_ns(CLOCK_MONOTONIC) + TIMEOUT_SECONDS * SECOND_NS, give_up,
			       job);
	}
}

static void release(void *context)
{
	struct job *job = context;
	if (job->subprocess)
		subprocess_cancel(job->subprocess);
	loop_cancel_timer(&job->deadline);
	DL_DELETE(jobs, job);
	free(job);
	loop_set_timer(&next_turn, clock_ns(CLOCK_MONOTONIC), start_jobs, NULL);
}

static void serve(struct request *request, enum product product)
{
	AUTO_FREE struct job *job = xcalloc(1, sizeof *job);
	job->request = request;
	job->product = product;
	struct job *other;
	int count;
	DL_COUNT(jobs, other, count);
	struct error err;
	if (!window_query_parse(request, &job->query, &err)) {
		request_reply_line(request, HTTP_BAD_REQUEST, "%s", err.message);
	} else if (product != INDEX && !job->query.service) {
		request_reply_line(request, HTTP_BAD_REQUEST, "name the service: ?service=NAME");
	} else if (count == MAX_JOBS) {
		request_reply_line(request, HTTP_UNAVAILABLE,
				   "%d pages are being made already; try again", MAX_JOBS);
	} else {
		DL_APPEND(jobs, job);
		request_defer(request, release, TAKE(job));
		start_jobs(NULL);
	}
}

void web_serve_index(struct request *request)
{
	serve(request, INDEX);
}

void web_serve_report(struct request *request)
{
	serve(request, REPORT);
}

void web_serve_download(struct request *request)
{
	serve(request, DOWNLOAD);
}
