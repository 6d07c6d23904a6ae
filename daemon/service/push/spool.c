#include "daemon/service/push/spool.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/memfd.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define MINUTE_NS (60 * SECOND_NS)
#define NAME_FORMAT "%" PRId64 "-%u-%x.window"

/* Pyroscope takes times from an hour ago to ten minutes ahead. A minute is left for the way. */
#define OLDEST_NS (59 * MINUTE_NS)
#define FURTHEST_AHEAD_NS (9 * MINUTE_NS)
#define LONGEST_SPAN_NS (30 * MINUTE_NS) /* A longer window is filed this far before its end. */

enum { LONGEST_SERVICE = 4096 };
enum { LEAST_COST = 16 * 1024 }; /* Of a file, so that their number is bounded too. */

/* Change this with the layout, and with the way that a window is split into parts. */
static const char magic[8] = "sleepy1";

struct header {
	char magic[sizeof magic];
	struct spool_progress progress;
	uint32_t service_size;
};

bool spool_enter(const char *store, struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s/.push", store);
	umask(077);
	if (mkdir(path, 0700) != 0 && errno != EEXIST)
		return error_from_errno(err, errno, "cannot create %s", path);
	AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	if (folder < 0 || fstat(folder, &status) != 0 || fchdir(folder) != 0)
		return error_from_errno(err, errno, "cannot open %s", path);
	if (status.st_uid != geteuid())
		return error_set(err, "%s belongs to another user", path);
	return !(status.st_mode & 077) || fchmod(folder, 0700) == 0 ||
	       error_from_errno(err, errno, "cannot make %s private", path);
}

bool spool_add(const struct window *window, struct error *err)
{
	struct bytes profile;
	if (!memory_file_read(window->file, &profile, err))
		return false;
	struct header header = { .service_size = strnlen(window->service, LONGEST_SERVICE) };
	memcpy(header.magic, magic, sizeof magic);
	size_t size = sizeof header + header.service_size + profile.size;
	AUTO_FREE uint8_t *data = xcalloc(size, 1);
	void *end = mempcpy(data, &header, sizeof header);
	memcpy(mempcpy(end, window->service, header.service_size), profile.data, profile.size);
	free(profile.data);
	AUTO_FREE char *name = xasprintf(
		NAME_FORMAT, MAX(window->start_unix_ns, window->end_unix_ns - LONGEST_SPAN_NS),
		window->user.uid, (unsigned)hash_bytes(0, data, size));
	return file_write(name, (struct bytes){ data, size }, FILE_SYNCED, err);
}

static bool parse_name(const char *name, struct spool_entry *entry)
{
	unsigned tag;
	// NOLINTNEXTLINE(cert-err34-c): printing the numbers again shows whether they were right.
	if (sscanf(name, "%" SCNd64 "-%u-%x", &entry->start_unix_ns, &entry->uid, &tag) != 3)
		return false;
	snprintf(entry->name, sizeof entry->name, NAME_FORMAT, entry->start_unix_ns, entry->uid,
		 tag);
	return entry->start_unix_ns >= 0 && strcmp(entry->name, name) == 0;
}

static int oldest_first(const void *left, const void *right)
{
	const struct spool_entry *a = left, *b = right;
	return (a->start_unix_ns > b->start_unix_ns) - (a->start_unix_ns < b->start_unix_ns);
}

/* What a writer that was killed has left. */
static bool is_leftover(const char *name, const struct stat *file)
{
	return text_starts_with(name, ".sleepy-") &&
	       clock_ns(CLOCK_REALTIME) - timespec_ns(file->st_mtim) > OLDEST_NS;
}

/* On the way it deletes the files that are of no more use. */
spool_entries spool_list(void)
{
	spool_entries entries = { 0 };
	DIR *folder = opendir(".");
	if (!folder)
		return entries;
	for (const struct dirent *found; (found = readdir(folder));) {
		struct spool_entry entry;
		struct stat file;
		if (lstat(found->d_name, &file) != 0 || !S_ISREG(file.st_mode))
			continue;
		bool is_window = parse_name(found->d_name, &entry);
		entry.size = file.st_size;
		if (is_window && entry.size > 0)
			ARRAY_PUSH(entries, entry);
		else if (is_window || is_leftover(found->d_name, &file))
			unlink(found->d_name);
	}
	closedir(folder);
	if (entries.count)
		qsort(entries.items, entries.count, sizeof *entries.items, oldest_first);
	return entries;
}

bool spool_is_timely(const struct spool_entry *entry)
{
	int64_t age_ns = clock_ns(CLOCK_REALTIME) - entry->start_unix_ns;
	return age_ns <= OLDEST_NS && age_ns >= -FURTHEST_AHEAD_NS;
}

struct share {
	uid_t uid;
	int64_t bytes;
};

typedef ARRAY(struct share) shares;

static struct share *share_of(shares *users, uid_t uid)
{
	ARRAY_FOREACH(share, *users)
		if (share->uid == uid)
			return share;
	ARRAY_PUSH(*users, (struct share){ uid, 0 });
	return &users->items[users->count - 1];
}

/* Returns the bytes that this frees. An entry that is gone has no size. */
static int64_t evict_one(spool_entries *entries, shares *users)
{
	struct share *largest = users->items;
	ARRAY_FOREACH(share, *users)
		if (share->bytes > largest->bytes)
			largest = share;
	struct spool_entry *oldest = entries->items;
	while (!oldest->size || oldest->uid != largest->uid)
		oldest++;
	unlink(oldest->name);
	int64_t freed = oldest->size;
	largest->bytes -= freed;
	oldest->size = 0;
	return freed;
}

struct spool_census spool_tidy(int64_t max_bytes)
{
	spool_entries entries = spool_list();
	struct spool_census census = { 0 };
	shares users = { 0 };
	int64_t bytes = 0;
	ARRAY_FOREACH(entry, entries) {
		if (spool_is_timely(entry)) {
			entry->size = MAX(entry->size, LEAST_COST);
			share_of(&users, entry->uid)->bytes += entry->size;
			bytes += entry->size;
			census.waiting++;
		} else {
			entry->size = 0;
			census.untimely += unlink(entry->name) == 0;
		}
	}
	for (; users.count && bytes > max_bytes; census.evicted++)
		bytes -= evict_one(&entries, &users);
	census.waiting -= census.evicted;
	free(users.items);
	free(entries.items);
	return census;
}

bool spool_read(int file, struct spooled_window *out, struct error *err)
{
	struct header header;
	char service[LONGEST_SERVICE];
	if (pread(file, &header, sizeof header, 0) != sizeof header ||
	    memcmp(header.magic, magic, sizeof magic) != 0 ||
	    header.service_size > sizeof service ||
	    pread(file, service, header.service_size, sizeof header) != header.service_size)
		return error_set(err, "its file is damaged, or from another version of sleepyd");
	*out = (struct spooled_window){ header.progress, xstrndup(service, header.service_size),
					sizeof header + header.service_size };
	return true;
}

bool spool_save_progress(int file, struct spool_progress progress, struct error *err)
{
	return pwrite(file, &progress, sizeof progress, offsetof(struct header, progress)) ==
		       sizeof progress ||
	       error_from_errno(err, errno, "cannot note what has been pushed");
}

bool spool_finish(int file, struct error *err)
{
	return ftruncate(file, 0) == 0 ||
	       error_from_errno(err, errno, "cannot note what has been pushed");
}
