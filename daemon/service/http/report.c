#include "daemon/service/http/report.h"

#include "analysis/waits/sum.h"
#include "common/cleanup.h"
#include "common/clock.h"
#include "common/protocol/paths.h"
#include "daemon/service/profile_file.h"
#include "formats/load.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* One bad file does not cost the whole range. *whole is NULL if no window counts. */
static bool merge_windows(const struct file_choice *choice, struct store_reader *reader,
			  struct profile **whole, struct provenance *provenance, struct error *err)
{
	AUTO(loader_release) struct loader *loader = loader_create(choice, provenance);
	if (is_long_range(choice, reader->windows.items, reader->windows.count))
		store_reader_add_sums(reader, loader);
	size_t left_out = 0;
	for (size_t i = 0; i < reader->windows.count; i++) {
		const struct listed_file *file = &reader->windows.items[i];
		AUTO(profile_release) struct profile *part = NULL;
		if (!file->is_summed && (!store_reader_read(reader, i, &part, err) ||
					 (part && !loader_add(loader, file, &part, err)))) {
			error_prefix(err, "%s", file->path);
			left_out++;
		}
	}
	*whole = loader_finish(loader);
	if (left_out && *whole)
		profile_add_comment(*whole, "warning=%zu of the windows could not be read; %s",
				    left_out, err->message);
	return *whole || !left_out;
}

static void add_title(struct profile *profile, const char *service,
		      const struct provenance *provenance)
{
	char ends[2][sizeof "2025-01-31 14:00:00"] = { "", "" };
	const time_t seconds[] = { provenance->first_unix_ns / SECOND_NS,
				   provenance->last_unix_ns / SECOND_NS };
	for (size_t i = 0; i < COUNT_OF(ends); i++)
		strftime(ends[i], sizeof ends[i], "%F %T", gmtime(&seconds[i]));
	size_t date = strlen("2025-01-31 ");
	profile_add_comment(profile, "title=%s, %s to %s UTC", service, ends[0],
			    ends[1] + (strncmp(ends[0], ends[1], date) == 0 ? date : 0));
}

/* By descriptor: the reader may not be let into the folder that it is in. */
static bool open_sleepy(int *program, struct error *err)
{
	char own[PATH_MAX] = "", path[PATH_MAX];
	if (readlink("/proc/self/exe", own, sizeof own - 1) < 0)
		return error_from_errno(err, errno, "cannot tell where sleepyd is");
	if (!find_sibling(own, "sleepy", path, err))
		return false;
	*program = open(path, O_PATH | O_CLOEXEC);
	return *program >= 0 || error_from_errno(err, errno, "cannot open %s", path);
}

/* Of the collector's environment, it gets only what it may need to start. */
static _Noreturn void exec_sleepy(int program, int input, int output, int messages)
{
	const char *libraries = getenv("LD_LIBRARY_PATH");
	char *environment[] = { libraries ? xasprintf("LD_LIBRARY_PATH=%s", libraries) : NULL,
				NULL };
	char *arguments[] = { "sleepy", "export", "--to", "html", "-o", "-", "-", NULL };
	/* Any of them may have the number of a standard stream. */
	int sources[] = { input, output, messages, program };
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		sources[i] = fcntl(sources[i], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		dup2(sources[stream], stream);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (chdir("/") == 0)
		fexecve(sources[3], arguments, environment);
	dprintf(STDERR_FILENO, "cannot run sleepy: %s", strerror(errno));
	_exit(1);
}

static bool write_html(int program, const struct profile *profile, int output, struct error *err)
{
	AUTO_CLOSE int input = memfd_create("profile", MFD_CLOEXEC);
	AUTO_CLOSE int messages = memfd_create("messages", MFD_CLOEXEC);
	if (input < 0 || messages < 0)
		return error_from_errno(err, errno, "cannot make the report");
	if (!profile_file_write(input, profile, err))
		return false;
	lseek(input, 0, SEEK_SET);
	signal(SIGCHLD, SIG_DFL);
	pid_t child = fork();
	if (child == 0)
		exec_sleepy(program, input, output, messages);
	int status;
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return error_from_errno(err, errno, "cannot run sleepy");
	if (status == 0)
		return true;
	char said[sizeof err->message] = "";
	if (pread(messages, said, sizeof said - 1, 0) <= 0)
		return error_set(err, "sleepy ended before it had made the report");
	return error_set(err, "%.*s", (int)strcspn(said, "\n"), said);
}

bool web_report_write(const char *folder, const struct window_query *query, enum report_form form,
		      int output, struct error *err)
{
	AUTO(window_list_free) window_list windows = query_windows(folder, query);
	AUTO_CLOSE int program = -1;
	AUTO(store_reader_stop) struct store_reader reader = query_reader(folder, query, &windows);
	struct file_choice choice = { .span = query->span,
				      .sum_up = form == REPORT_HTML ? sum_of_window : NULL };
	AUTO(profile_release) struct profile *whole = NULL;
	AUTO(provenance_free) struct provenance provenance = { 0 };
	if (windows.count == 0)
		return true;
	if ((form == REPORT_HTML && !open_sleepy(&program, err)) ||
	    !store_reader_start(&reader, err) ||
	    !merge_windows(&choice, &reader, &whole, &provenance, err))
		return false;
	store_reader_stop(&reader);
	if (!whole)
		return true;
	if (form == REPORT_PPROF)
		return profile_file_write(output, whole, err);
	add_title(whole, query->service, &provenance);
	return write_html(program, whole, output, err);
}
