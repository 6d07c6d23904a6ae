#include "daemon/collector/waits/holders.h"

#include "common/cleanup.h"
#include "daemon/collector/waits/kin.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
	SCAN_SHARE = 100,
	MOST_DESCRIPTORS = 8192, /* Reading more would hold up a round for too long. */
	MOST_HOLDERS = 16,
	USERS_KEPT = 1024,
};
#define LEAST_PAUSE_NS (4 * MILLISECOND_NS)
#define LONGEST_PAUSE_NS (2 * SECOND_NS)

struct descriptor {
	uint64_t link; /* Hashed. */
	int pid, procfs_pid, parent, fd;
	mode_t mode; /* Of the link, which tells how it was opened; 0 until that is needed. */
};

static struct {
	ARRAY(struct descriptor) descriptors; /* By link. */
	uint64_t changes, digest;
	int64_t pause_ns; /* It grows while scans find nothing new. */
	struct duty_cycle scans;
} open_files;

static struct user {
	uint64_t end;
	int pid;
	uint32_t tid;
} users[USERS_KEPT];

void descriptor_path(char path[DESCRIPTOR_PATH_SIZE], const struct process *process,
		     const char *folder, int fd)
{
	snprintf(path, DESCRIPTOR_PATH_SIZE, "/proc/%d/%s/%d", process->procfs_pid, folder, fd);
}

static uint64_t hash_of(const char *link)
{
	return hash_bytes(0, link, strlen(link));
}

static void scan_process(const struct process *process)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/fd", process->procfs_pid);
	DIR *folder = opendir(path);
	if (!folder)
		return;
	for (struct dirent *entry;
	     open_files.descriptors.count < MOST_DESCRIPTORS && (entry = readdir(folder));) {
		char link[PATH_MAX];
		ssize_t length = *entry->d_name == '.' ? 0
						       : readlinkat(dirfd(folder), entry->d_name,
								    link, sizeof link);
		if (length > 0)
			ARRAY_PUSH(open_files.descriptors,
				   (struct descriptor){ hash_bytes(0, link, length),
							process->origin->pid, process->procfs_pid,
							process->origin->parent,
							atoi(entry->d_name), 0 });
	}
	closedir(folder);
}

static int by_link(const void *left, const void *right)
{
	const struct descriptor *a = left, *b = right;
	return (a->link > b->link) - (a->link < b->link) ?: a->pid - b->pid;
}

static void scan(int64_t now_ns)
{
	if (open_files.changes != kin_changes())
		open_files.pause_ns = LEAST_PAUSE_NS;
	if (now_ns - open_files.scans.done_ns < open_files.pause_ns ||
	    !duty_cycle_allows(&open_files.scans, now_ns, SCAN_SHARE))
		return;
	duty_cycle_begin(&open_files.scans);
	open_files.descriptors.count = 0;
	for (struct process *process = kin_first(); process; process = process->next_kin)
		scan_process(process);
	uint64_t digest = 0;
	ARRAY_FOREACH(descriptor, open_files.descriptors)
		digest += scramble(descriptor->link + descriptor->pid);
	if (open_files.descriptors.count)
		qsort(open_files.descriptors.items, open_files.descriptors.count,
		      sizeof(struct descriptor), by_link);
	open_files.pause_ns = digest == open_files.digest
				      ? MIN(2 * open_files.pause_ns, LONGEST_PAUSE_NS)
				      : LEAST_PAUSE_NS;
	open_files.digest = digest;
	open_files.changes = kin_changes();
	duty_cycle_end(&open_files.scans);
}

static size_t first_with(uint64_t link)
{
	size_t low = 0, high = open_files.descriptors.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (open_files.descriptors.items[middle].link < link)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* /proc/locks would tell too, but reading it holds up everybody who takes a lock. */
static bool has_lock(const struct descriptor *descriptor)
{
	char path[DESCRIPTOR_PATH_SIZE], text[512];
	snprintf(path, sizeof path, "/proc/%d/fdinfo/%d", descriptor->procfs_pid, descriptor->fd);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = read(fd, text, sizeof text);
	return length > 0 && memmem(text, length, "\nlock:", strlen("\nlock:"));
}

static bool holds(struct descriptor *descriptor, enum holding holding)
{
	if (holding == HOLDS_SOCKET || holding == HOLDS_LOCK)
		return holding == HOLDS_SOCKET || has_lock(descriptor);
	char path[DESCRIPTOR_PATH_SIZE];
	struct stat link;
	snprintf(path, sizeof path, "/proc/%d/fd/%d", descriptor->procfs_pid, descriptor->fd);
	if (!descriptor->mode && lstat(path, &link) == 0)
		descriptor->mode = link.st_mode;
	return descriptor->mode & (holding == HOLDS_READING_END ? S_IRUSR : S_IWUSR);
}

/* A shell keeps what it hands to its child. Its own wait then leads on to the child. */
static int eldest_of(const struct descriptor *const *holders, size_t count)
{
	int eldest = 0;
	for (size_t i = 0; i < count; i++) {
		bool has_parent = false;
		for (size_t other = 0; other < count; other++)
			has_parent |= holders[other]->pid == holders[i]->parent;
		if (!has_parent && eldest)
			return 0;
		eldest = has_parent ? eldest : holders[i]->pid;
	}
	return eldest;
}

static int find_process(const struct process *waiter, uint64_t link, enum holding holding)
{
	const struct descriptor *others[MOST_HOLDERS];
	size_t count = 0;
	bool is_own = false;
	for (size_t i = first_with(link), tried = 0;
	     i < open_files.descriptors.count && open_files.descriptors.items[i].link == link;
	     i++) {
		struct descriptor *descriptor = &open_files.descriptors.items[i];
		if (count == MOST_HOLDERS || (holding == HOLDS_LOCK && ++tried > 4 * MOST_HOLDERS))
			return 0;
		if ((count && others[count - 1]->pid == descriptor->pid) ||
		    !holds(descriptor, holding))
			continue;
		if (descriptor->pid == waiter->origin->pid)
			is_own = true;
		else
			others[count++] = descriptor;
	}
	if (count)
		return eldest_of(others, count);
	return is_own && HASH_COUNT(waiter->threads) > 1 ? waiter->origin->pid : 0;
}

static struct user *user_of(uint64_t link, enum holding holding)
{
	return &users[(link + holding) % USERS_KEPT];
}

void holders_note_user(const struct thread *thread, const char *link, enum holding holding)
{
	*user_of(hash_of(link), holding) =
		(struct user){ hash_of(link), thread->process->origin->pid,
			       thread_label(thread->process, thread->tid) };
}

uint32_t holders_find(const struct thread *waiter, const char *link, enum holding holding,
		      int64_t now_ns)
{
	if (!kin_first() || (!kin_first()->next_kin && HASH_COUNT(waiter->process->threads) == 1))
		return 0;
	scan(now_ns);
	uint64_t hash = hash_of(link);
	int pid = find_process(waiter->process, hash, holding);
	const struct user *user = user_of(hash, holding);
	if (pid <= 0 || pid >= WAKER_PROCESS)
		return 0;
	return user->end == hash && user->pid == pid && user->tid < WAKER_PROCESS
		       ? user->tid
		       : (uint32_t)pid | WAKER_PROCESS;
}
