#include "daemon/service/http/reader.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/fd_passing.h"
#include "common/os/user.h"
#include "daemon/service/profile_file.h"
#include "formats/load.h"

#include <errno.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* Reserved, so nothing runs as it. Nobody's processes could trace a `sleepy` that ran as nobody. */
enum { UNUSED_ID = 65533 };
#define MOST_UNPACKING_NS (2 * SECOND_NS)

static struct user reader_for(uid_t owner)
{
	if (geteuid() != 0)
		return user_self();
	const struct passwd *account = owner ? getpwuid(owner) : NULL;
	return (struct user){ owner ?: UNUSED_ID, account ? account->pw_gid : UNUSED_ID };
}

/* Each answer is an errno, or 0 with the descriptor. */
static _Noreturn void open_windows(const char *folder, const window_list *windows, int channel)
{
	for (size_t index;
	     recv(channel, &index, sizeof index, 0) == sizeof index && index < windows->count;) {
		errno = ENOENT;
		AUTO_CLOSE int file = store_open_window(folder, windows->items[index].path);
		int code = file < 0 ? errno : 0;
		send_with_fd(channel, &code, sizeof code, file);
	}
	_exit(0);
}

bool web_reader_start(const char *folder, const window_list *windows, uid_t owner, int *opener,
		      struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_from_errno(err, errno, "cannot read the store");
	*opener = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	pid_t child = fork();
	if (child == 0) {
		close(*opener);
		open_windows(folder, windows, theirs);
	}
	return child > 0 ? user_become(reader_for(owner), err)
			 : error_from_errno(err, errno, "cannot read the store");
}

void web_reader_stop(int *opener)
{
	if (*opener < 0)
		return;
	close_fd(opener);
	wait(NULL);
}

/* Returns a descriptor, or -1 and an errno. */
static int open_window(int opener, size_t index, int *code)
{
	int file = -1;
	*code = EPIPE;
	if (send(opener, &index, sizeof index, MSG_NOSIGNAL) == sizeof index)
		receive_with_fd(opener, code, sizeof *code, 0, &file);
	return file;
}

bool web_reader_read(int opener, size_t index, struct profile **out, struct error *err)
{
	int code;
	AUTO_CLOSE int file = open_window(opener, index, &code);
	if (file >= 0)
		return profile_file_read(file, 0, out, err);
	return code == ENOENT || error_from_errno(err, code, "cannot open it");
}

static void read_overview(int opener, size_t index, int64_t deadline_ns, struct overview *overview)
{
	int code;
	uint8_t head[OVERVIEW_HEAD_SIZE];
	AUTO_CLOSE int file = open_window(opener, index, &code);
	ssize_t size = file < 0 ? -1 : pread(file, head, sizeof head, 0);
	AUTO(profile_release) struct profile *profile = NULL;
	struct error unused;
	if (size > 0 && !overview_peek((struct bytes){ head, size }, overview) &&
	    clock_ns(CLOCK_MONOTONIC) < deadline_ns &&
	    profile_file_read(file, 0, &profile, &unused))
		*overview = overview_of(profile);
}

static bool ends_early(int opener, const struct window_query *query, const window_list *windows,
		       size_t index)
{
	const struct stored_window *window = &windows->items[index];
	AUTO(profile_release) struct profile *profile = NULL;
	struct error unused;
	return window->start_unix_ns < query->span.since_unix_ns &&
	       !(web_reader_read(opener, index, &profile, &unused) && profile &&
		 time_span_holds(query->span, profile, window->path));
}

bool web_reader_survey(const char *folder, const struct window_query *query, window_list *windows,
		       struct overview *overviews, struct error *err)
{
	if (!windows->count)
		return true;
	AUTO(web_reader_stop) int opener = -1;
	if (!web_reader_start(folder, windows, query->uid, &opener, err))
		return false;
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + MOST_UNPACKING_NS;
	for (size_t i = windows->count; i-- > 0;)
		read_overview(opener, i, deadline_ns, &overviews[i]);
	size_t kept = 0;
	for (size_t i = 0; i < windows->count; i++) {
		if (ends_early(opener, query, windows, i)) {
			window_free(&windows->items[i]);
			continue;
		}
		overviews[kept] = overviews[i];
		windows->items[kept++] = windows->items[i];
	}
	windows->count = kept;
	return true;
}
