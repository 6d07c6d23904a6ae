#include "daemon/service/supervisor/idle_scan.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/open_file.h"
#include "common/os/proc_status.h"
#include "common/os/procfs.h"
#include "common/os/subprocess.h"
#include "daemon/collector/target/access.h"
#include "daemon/service/rendezvous_reader.h"
#include "daemon/service/workers/workers.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#define PAUSE_NS (2 * SECOND_NS) /* Between searches, should a worker die again and again. */

/* What the search writes for each, followed by its groups. */
struct orphan {
	int pid;
	uint64_t card_address;
	struct user user;
	size_t group_count;
};

static char *socket_path;
static struct timer timer;
static struct errand *errand;
static int64_t started_ns;

static bool wants_our_socket(int pid, const struct card *card, const struct stat *ours)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/root%s", pid, card->socket);
	struct stat wanted;
	return stat(path, &wanted) == 0 && wanted.st_dev == ours->st_dev &&
	       wanted.st_ino == ours->st_ino;
}

/* They are what a connection of the process would show. */
static bool read_rights(struct orphan *orphan, group_list *groups)
{
	struct proc_status status;
	struct rights rights;
	struct error err;
	if (!proc_status_read_with_groups(orphan->pid, orphan->pid, &status, groups) ||
	    !rights_for_user((struct user){ status.user.effective, status.group.effective },
			     &rights, &err))
		return false;
	orphan->user = rights.user;
	orphan->group_count = rights.user.uid == geteuid() ? 0 : groups->count;
	return true;
}

static bool is_orphan(struct orphan *orphan, const struct stat *ours)
{
	orphan->card_address = card_find(orphan->pid);
	AUTO_CLOSE int memory = orphan->card_address ? procfs_open(orphan->pid, "mem") : -1;
	struct card card;
	return card_read_unserved(memory, orphan->card_address, &card) &&
	       wants_our_socket(orphan->pid, &card, ours);
}

static bool search(void *unused, int output, struct error *err)
{
	(void)unused;
	struct stat ours;
	/* Another namespace's /proc has other ids. */
	DIR *processes = stat(socket_path, &ours) == 0 && procfs_find_process(getpid(), -1)
				 ? opendir("/proc")
				 : NULL;
	bool is_written = true;
	for (const struct dirent *entry; is_written && processes && (entry = readdir(processes));) {
		struct orphan orphan = { .pid = atoi(entry->d_name) };
		group_list groups = { 0 };
		if (orphan.pid && is_orphan(&orphan, &ours) && read_rights(&orphan, &groups))
			is_written = open_file_write(output, &orphan, sizeof orphan, err) &&
				     open_file_write(output, groups.items,
						     orphan.group_count * sizeof(gid_t), err);
		free(groups.items);
	}
	if (processes)
		closedir(processes);
	return is_written;
}

/* After a failure, the others still connect when they next compute. */
static void hand_over(void *unused, int output, const char *failure)
{
	(void)unused, (void)failure;
	errand = NULL;
	for (struct orphan orphan; read(output, &orphan, sizeof orphan) == sizeof orphan;) {
		size_t count = orphan.group_count, size = count * sizeof(gid_t);
		AUTO(rights_free)
		struct rights rights = { orphan.user,
					 { xcalloc(count, sizeof(gid_t)), count, count } };
		if (read(output, rights.groups.items, size) != (ssize_t)size)
			return;
		crew_adopt(&rights, orphan.pid, orphan.card_address);
	}
}

static void start(void *unused)
{
	(void)unused;
	orphans_stop();
	started_ns = clock_ns(CLOCK_MONOTONIC);
	errand = errand_start(&(struct errand_order){
		.user = user_self(), .work = search, .on_done = hand_over });
}

void orphans_search(const char *socket)
{
	bool is_first = !socket_path;
	free(socket_path);
	socket_path = xstrdup(socket);
	if (is_first && access_is_bound_by_yama()) /* No sleeper can have named us yet. */
		return;
	loop_set_timer(&timer, started_ns ? started_ns + PAUSE_NS : 0, start, NULL);
}

void orphans_stop(void)
{
	loop_cancel_timer(&timer);
	if (errand)
		errand_cancel(TAKE(errand));
}
