#include "daemon/collector/output/output_file.h"

#include "common/cleanup.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define ENDING ".pb.gz"

struct order {
	char *path;
	int stream;
	output_callback *on_done;
};

bool output_file_is_written_once(struct output_file file)
{
	struct stat status;
	return file.stream >= 0 || (stat(file.path, &status) == 0 && !S_ISREG(status.st_mode));
}

static bool write_as_asked(const struct order *order, struct bytes content, int deaths,
			   struct error *err)
{
	if (deaths &&
	    output_file_is_written_once((struct output_file){ order->path, order->stream }))
		return error_set(err, "the process that was writing %s died", order->path);
	if (order->stream < 0)
		return file_write(order->path, content, FILE_PRIVATE, err);
	int code = file_write_all(order->stream, content);
	return !code || error_from_errno(err, code, "cannot write %s", order->path);
}

static bool rescue_in(const char *folder, struct bytes content, char *path, size_t size)
{
	if (!folder || *folder != '/' ||
	    (size_t)snprintf(path, size, "%s/sleepy-rescued-XXXXXX" ENDING, folder) >= size)
		return false;
	int fd = mkstemps(path, strlen(ENDING));
	if (fd < 0)
		return false;
	bool is_written = file_write_all(fd, content) == 0;
	is_written &= close(fd) == 0;
	if (!is_written)
		unlink(path);
	return is_written;
}

static void deliver(void *context, const struct profile *profile, struct write_result *result)
{
	struct bytes content = pprof_encode(profile);
	struct error err;
	if (!write_as_asked(context, content, result->deaths, &err)) {
		result->failure = err;
		const char *const folders[] = { getenv("TMPDIR"), "/tmp", getenv("HOME"),
						"/var/tmp", "/dev/shm" };
		size_t next = 0;
		while (next < COUNT_OF(folders) &&
		       !rescue_in(folders[next], content, result->rescue_path,
				  sizeof result->rescue_path))
			next++;
		if (next == COUNT_OF(folders))
			result->rescue_path[0] = '\0';
	}
	free(content.data);
}

static void conclude(void *context, const struct write_result *result)
{
	AUTO_FREE struct order *order = context;
	AUTO_FREE char *path = order->path;
	close_fd(&order->stream);
	const char *failure = result->failure.message, *rescue = result->rescue_path;
	struct wire_notice notice = { .kind = !*failure ? WIRE_NOTICE_WRITTEN
					      : *rescue ? WIRE_NOTICE_RESCUED
							: WIRE_NOTICE_FAILED };
	if (*rescue)
		snprintf(notice.text, sizeof notice.text, "%.450s; the profile is saved as %s",
			 failure, rescue);
	else
		snprintf(notice.text, sizeof notice.text, "%.1000s", *failure ? failure : path);
	order->on_done(path, &notice, *rescue ? rescue : NULL);
}

void output_file_write(struct output_file file, struct recording *recording,
		       output_callback *on_done)
{
	struct order order = { xstrdup(file.path), fcntl(file.stream, F_DUPFD_CLOEXEC, 0),
			       on_done };
	writer_submit((struct write_job){ .recording = recording,
					  .deadline_ns = INT64_MAX,
					  .deliver = deliver,
					  .on_done = conclude,
					  .context = xmemdup(&order, sizeof order) });
}
