#include "service/web_report.h"

#include "common/cleanup.h"
#include "common/paths.h"
#include "common/resource_limit.h"
#include "formats/merge.h"
#include "service/profile_file.h"
#include "service/user.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Reserved, so nothing runs as it. Nobody's processes could trace a `sleepy` that ran as nobody. */
enum { UNUSED_ID = 65533 };

/* The report quotes the source files that a profile names, and its user chose those names. So it
 * is made with that user's rights, and no more. */
static struct user reader_for(uid_t owner)
{
	if (geteuid() != 0)
		return user_self();
	const struct passwd *account = owner ? getpwuid(owner) : NULL;
	return (struct user){ owner ?: UNUSED_ID, account ? account->pw_gid : UNUSED_ID };
}

/* One that has just expired, or is no window after all, gets -1. */
static bool open_windows(const char *folder, const window_list *windows, int *files,
			 struct error *err)
{
	raise_limit(RLIMIT_NOFILE);
	for (size_t i = 0; i < windows->count; i++) {
		errno = ENOENT;
		files[i] = store_open_window(folder, windows->items[i].path);
		if (files[i] < 0 && errno == EMFILE)
			return error_set(err, "%zu windows are too many; choose a shorter range",
					 windows->count);
		if (files[i] < 0 && errno != ENOENT)
			return error_from_errno(err, errno, "cannot open %s",
						windows->items[i].path);
	}
	return true;
}

/* *whole is NULL until there is a first window. */
static bool add_window(const struct window_query *query, const struct stored_window *window,
		       int file, struct profile **whole, struct error *err)
{
	AUTO(profile_release) struct profile *part = NULL;
	if (!profile_file_read(file, 0, &part, err))
		return false;
	int64_t early_ns = query->since_unix_ns - window->start_unix_ns;
	if (early_ns > 0 && part->duration_ns <= early_ns)
		return true;
	if (*whole)
		return profile_merge(*whole, part, err);
	*whole = TAKE(part);
	return true;
}

/* One bad file does not cost the whole range. */
static bool merge_windows(const struct window_query *query, const window_list *windows, int *files,
			  struct profile **whole, struct error *err)
{
	size_t left_out = 0;
	for (size_t i = 0; i < windows->count; i++) {
		const struct stored_window *window = &windows->items[i];
		if (files[i] >= 0 && !add_window(query, window, files[i], whole, err)) {
			error_prefix(err, "%s", window->path);
			left_out++;
		}
		close_fd(&files[i]);
	}
	if (left_out && *whole)
		profile_add_comment(*whole, "warning=%zu of the windows could not be read; %s",
				    left_out, err->message);
	return *whole || !left_out;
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
	struct user reader = reader_for(query->uid);
	AUTO(window_list_free) window_list windows = windows_find(folder, query);
	AUTO_FREE int *files = xcalloc(windows.count, sizeof *files);
	AUTO_CLOSE int program = -1;
	AUTO(profile_release) struct profile *whole = NULL;
	if (windows.count == 0)
		return true;
	if ((form == REPORT_HTML && !open_sleepy(&program, err)) ||
	    !open_windows(folder, &windows, files, err) || !user_become(reader, err) ||
	    !merge_windows(query, &windows, files, &whole, err))
		return false;
	if (!whole)
		return true;
	return form == REPORT_HTML ? write_html(program, whole, output, err)
				   : profile_file_write(output, whole, err);
}
