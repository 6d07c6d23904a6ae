#include "daemon/service/push/sender.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/user.h"
#include "daemon/service/profile_file.h"
#include "daemon/service/push/labels.h"
#include "daemon/service/push/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/file.h>

enum { WINDOWS_PER_ROUND = 64, MAX_RETRIES = 10, MAX_CRASHES = 3 };
enum { BYTES_PER_SECOND = 2 * 1000 * 1000 }; /* Unpacked. Half of a tenant's rate. */

struct sender {
	struct push_client *client;
	struct push_round *round;
	int stop;
	char host[HOST_NAME_MAX + 1];
};

static bool is_stopped_within(const struct sender *sender, int64_t wait_ns)
{
	struct timespec wait = timespec_from_ns(wait_ns);
	return ppoll(&(struct pollfd){ .fd = sender->stop, .events = POLLIN }, 1, &wait, NULL) > 0;
}

/* Fails if the part should be tried later. */
static bool send_part(struct sender *sender, const char *series, const struct push_part *part,
		      struct spool_progress *progress, struct error *err)
{
	struct push_round *round = sender->round;
	struct push_answer answer = push_client_send(sender->client, series, part, err);
	round->parts_accepted += answer.verdict == PUSH_ACCEPTED;
	round->failed_requests += answer.verdict != PUSH_ACCEPTED;
	round->retry_after_ns = answer.retry_after_ns;
	if (answer.verdict == PUSH_UNREACHABLE ||
	    (answer.verdict == PUSH_TRY_AGAIN && progress->retries++ < MAX_RETRIES))
		return false;
	progress->retries = 0;
	progress->parts_done++;
	if (answer.verdict != PUSH_ACCEPTED) {
		round->windows_abandoned += progress->parts_refused++ == 0;
		round->last_loss = *err;
	}
	return answer.verdict != PUSH_TRY_AGAIN;
}

static bool send_parts(struct sender *sender, int file, const char *series, const push_parts *parts,
		       struct spool_progress progress, struct error *err)
{
	while (progress.parts_done < parts->count) {
		if (is_stopped_within(sender, 0))
			return true;
		const struct push_part *part = &parts->items[progress.parts_done];
		bool may_go_on = send_part(sender, series, part, &progress, err);
		if (!spool_save_progress(file, progress, err) || !may_go_on)
			return false;
		is_stopped_within(sender,
				  (int64_t)part->unpacked_size * SECOND_NS / BYTES_PER_SECOND);
	}
	sender->round->windows_pushed += parts->count && !progress.parts_refused;
	return spool_finish(file, err);
}

static bool abandon(struct sender *sender, int file, struct error *err)
{
	sender->round->windows_abandoned++;
	sender->round->last_loss = *err;
	return spool_finish(file, err);
}

static bool send_window(struct sender *sender, const struct spool_entry *entry, int file,
			struct error *err)
{
	struct spooled_window window;
	if (!spool_read(file, &window, err))
		return abandon(sender, file, err);
	AUTO_FREE char *service = window.service;

	/* A window that kills its reader must not hold up the others for ever. */
	struct spool_progress if_killed = window.progress;
	if (if_killed.crashes++ >= MAX_CRASHES) {
		error_set(err, "reading it failed %d times", MAX_CRASHES);
		return abandon(sender, file, err);
	}
	if (!spool_save_progress(file, if_killed, err))
		return false;
	AUTO(profile_release) struct profile *profile = NULL;
	if (!profile_file_read(file, window.profile_offset, &profile, err))
		return abandon(sender, file, err);
	AUTO(push_parts_free) push_parts parts = push_parts_make(profile, entry->start_unix_ns);

	AUTO_FREE char *series = push_series_name(service, sender->host, entry->uid);
	return spool_save_progress(file, window.progress, err) &&
	       send_parts(sender, file, series, &parts, window.progress, err);
}

bool push_send_round(const char *store, const struct push_target *target, int stop,
		     struct push_round *round, struct error *err)
{
	if (!spool_enter(store, err))
		return false;
	/* Collectors that share a store take turns. */
	AUTO_CLOSE int lock = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock >= 0)
		flock(lock, LOCK_EX);

	spool_entries list = spool_list();
	AUTO_FREE struct spool_entry *entries = list.items;
	size_t count = MIN(list.count, WINDOWS_PER_ROUND);
	int files[WINDOWS_PER_ROUND];
	for (size_t i = 0; i < count; i++) {
		files[i] = open(entries[i].name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
		if (files[i] < 0 && errno != ENOENT)
			return error_from_errno(err, errno, "cannot open %s/.push/%s", store,
						entries[i].name);
	}

	AUTO(push_client_close) struct push_client *client = NULL;
	if (!user_become(user_without_rights(), err) || !push_client_open(target, &client, err))
		return false;
	struct sender sender = { client, round, stop, "" };
	gethostname(sender.host, HOST_NAME_MAX);
	for (size_t i = 0; i < count && !is_stopped_within(&sender, 0); i++)
		if (files[i] >= 0 && spool_is_timely(&entries[i]) &&
		    !send_window(&sender, &entries[i], files[i], err))
			return false;
	return true;
}
