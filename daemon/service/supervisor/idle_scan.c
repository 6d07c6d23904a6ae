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
struct idle_process {
	int pid;
	uint64_t rendezvous_address;
	struct user user;
	size_t group_count;
};

static char *socket_path;
static struct timer timer;
static struct subprocess *subprocess;
static int64_t started_ns;

static bool wants_our_socket(int pid, const struct rendezvous *rendezvous, const struct stat *ours)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/root%s", pid, rendezvous->socket);
	struct stat wanted;
	return stat(path, &wanted) == 0 && wanted.st_dev == ours->st_dev &&
	       wanted.st_ino == ours->st_ino;
}

/* They are what a connection of the process would show. */
static bool read_rights(struct idle_process *idle_process, group_list *groups)
{
	struct proc_status status;
	struct rights rights;
	struct error err;
	if (!proc_status_read_with_groups(idle_process->pid, idle_process->pid, &status, groups) ||
	    !rights_for_user((struct user){ status.user.effective, status.group.effective },
			     &rights, &err))
		return false;
	idle_process->user = rights.user;
	idle_process->group_count = rights.user.uid == geteuid() ? 0 : groups->count;
	return true;
}

static bool is_idle_process(struct idle_process *idle_process, const struct stat *ours)
{
	idle_process->rendezvous_address = rendezvous_find(idle_process->pid);
	AUTO_CLOSE int memory =
		idle_process->rendezvous_address ? procfs_open(idle_process->pid, "mem") : -1;
	struct rendezvous rendezvous;
	return rendezvous_read_unserved(memory, idle_process->rendezvous_address, &rendezvous) &&
	       wants_our_socket(idle_process->pid, &rendezvous, ours);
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
		struct idle_process idle_process = { .pid = atoi(entry->d_name) };
		group_list groups = { 0 };
		if (idle_process.pid && is_idle_process(&idle_process, &ours) &&
		    read_rights(&idle_process, &groups))
			is_written =
				open_file_write(output, &idle_process, sizeof idle_process, err) &&
				open_file_write(output, groups.items,
						idle_process.group_count * sizeof(gid_t), err);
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
	subprocess = NULL;
	for (struct idle_process idle_process;
	     read(output, &idle_process, sizeof idle_process) == sizeof idle_process;) {
		size_t count = idle_process.group_count, size = count * sizeof(gid_t);
		AUTO(rights_free)
		struct rights rights = { idle_process.user,
					 { xcalloc(count, sizeof(gid_t)), count, count } };
		if (read(output, rights.groups.items, size) != (ssize_t)size)
			return;
		workers_adopt(&rights, idle_process.pid, idle_process.rendezvous_address);
	}
}

static void start(void *unused)
{
	(void)unused;
	idle_scan_stop();
	started_ns = clock_ns(CLOCK_MONOTONIC);
	subprocess = subprocess_start(&(struct subprocess_order){
		.user = user_self(), .work = search, .on_done = hand_over });
}

void idle_scan_search(const char *socket)
{
	bool is_first = !socket_path;
	free(socket_path);
	socket_path = xstrdup(socket);
	if (is_first && access_is_bound_by_yama()) /* No sleeper can have named us yet. */
		return;
	loop_set_timer(&timer, started_ns ? started_ns + PAUSE_NS : 0, start, NULL);
}

void idle_scan_stop(void)
{
	loop_cancel_timer(&timer);
	if (subprocess)
		subprocess_cancel(TAKE(subprocess));
}
