#include "daemon/service/store/reader.h"

#include "common/cleanup.h"
#include "common/os/fd_passing.h"
#include "daemon/service/profile_file.h"
#include "daemon/service/store/store.h"

#include <errno.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* Reserved, so nothing runs as it. Nobody's processes could trace a `sleepy` that ran as nobody. */
enum { UNUSED_ID = 65533 };

struct user store_user(uid_t owner)
{
	if (geteuid() != 0 || !owner)
		return user_self();
	const struct passwd *account = getpwuid(owner);
	return (struct user){ owner, account ? account->pw_gid : UNUSED_ID };
}

/* The sums are numbered after the windows. Each answer is an errno, or 0 with the descriptor. */
static _Noreturn void open_files(const struct store_reader *reader, int channel)
{
	size_t windows = reader->windows.count;
	for (size_t index; recv(channel, &index, sizeof index, 0) == sizeof index &&
			   index < windows + reader->sums.count;) {
		errno = ENOENT;
		AUTO_CLOSE int file = store_open_file(
			reader->folder, index < windows ? reader->windows.items[index].path
							: reader->sums.items[index - windows].path);
		int code = file < 0 ? errno : 0;
		send_with_fd(channel, &code, sizeof code, file);
	}
	_exit(0);
}

bool store_reader_start(struct store_reader *reader, struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return error_from_errno(err, errno, "cannot read the store");
	reader->sums = sum_places_of(reader->windows.items, reader->windows.count);
	reader->opener = ends[0];
	reader->has_opener = true;
	AUTO_CLOSE int theirs = ends[1];
	pid_t child = fork();
	if (child == 0) {
		close(reader->opener);
		open_files(reader, theirs);
	}
	if (child < 0)
		return error_from_errno(err, errno, "cannot read the store");
	struct user user = store_user(reader->owner);
	return user_become(user.uid ? user : (struct user){ UNUSED_ID, UNUSED_ID }, err);
}

void store_reader_stop(struct store_reader *reader)
{
	if (reader->has_opener) {
		close(reader->opener);
		wait(NULL);
	}
	sum_places_free(&reader->sums);
	free(reader->windows.items);
	*reader = (struct store_reader){ 0 };
}

int store_reader_open(const struct store_reader *reader, size_t index, int *code)
{
	int file = -1;
	*code = EPIPE;
	if (send(reader->opener, &index, sizeof index, MSG_NOSIGNAL) == sizeof index)
		receive_with_fd(reader->opener, code, sizeof *code, 0, &file);
	return file;
}

bool store_reader_read(const struct store_reader *reader, size_t index, struct profile **out,
		       struct error *err)
{
	int code;
	AUTO_CLOSE int file = store_reader_open(reader, index, &code);
	if (file >= 0)
		return profile_file_read(file, 0, out, err);
	return code == ENOENT || error_from_errno(err, code, "cannot open it");
}

static struct profile *read_sum(void *context, const struct sum_place *place)
{
	const struct store_reader *reader = context;
	struct profile *sum = NULL;
	struct error unused;
	return store_reader_read(reader, reader->windows.count + (place - reader->sums.items), &sum,
				 &unused)
		       ? sum
		       : NULL;
}

void store_reader_add_sums(struct store_reader *reader, struct loader *loader)
{
	loader_add_sums(loader, reader->windows.items, &reader->sums, read_sum, reader);
}
