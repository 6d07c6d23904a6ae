#include "symbolize/cache/cache_folder.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/protocol/sockets.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

/* With borrowed privileges, the environment must not say where to write. */
bool cache_is_wanted(void)
{
	return !getauxval(AT_SECURE) && strcmp(getenv("SLEEPY_CACHE") ?: "", "0") != 0 &&
	       (absolute_variable("XDG_CACHE_HOME") || absolute_variable("HOME"));
}

/* Under sudo, HOME may be another's, who could not delete what root left there. */
static void make_folder(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	struct stat parent;
	if (stat(dirname(copy), &parent) == 0 &&
	    (parent.st_uid == geteuid() || parent.st_mode & S_ISVTX))
		mkdir(path, S_IRWXU);
}

/* Takes over `fd`. Names from private programs must not leak, nor false ones come in. */
static int if_private(int fd, mode_t type)
{
	struct stat status;
	if (fd >= 0 && (fstat(fd, &status) < 0 || (status.st_mode & S_IFMT) != type ||
			status.st_uid != geteuid() || status.st_mode & (S_IRWXG | S_IRWXO)))
		close_fd(&fd);
	return fd;
}

static int open_folder(bool creates)
{
	const char *given = absolute_variable("XDG_CACHE_HOME");
	AUTO_FREE char *base =
		given ? xstrdup(given) : xasprintf("%s/.cache", absolute_variable("HOME"));
	AUTO_FREE char *own = xasprintf("%s/sleepy", base), *symbols = xasprintf("%s/symbols", own);
	if (creates) {
		make_folder(base);
		make_folder(own);
		make_folder(symbols);
	}
	return if_private(open(symbols, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), S_IFDIR);
}

struct entry {
	char *name;
	int64_t used_ns, size;
};

static int latest_first(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return (a->used_ns < b->used_ns) - (a->used_ns > b->used_ns);
}

static void make_room(int folder, const char *kept)
{
	struct dirent **names;
	int count = scandirat(folder, ".", &names, NULL, NULL);
	if (count < 0)
		return;
	AUTO_FREE struct entry *entries = xcalloc(count, sizeof *entries);
	int files = 0;
	for (int i = 0; i < count; i++) {
		struct stat file;
		char *name = names[i]->d_name;
		if (strcmp(name, kept) != 0 &&
		    fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(file.st_mode))
			entries[files++] = (struct entry){ name, timespec_ns(file.st_mtim),
							   MIN(file.st_size, CACHE_FOLDER_LIMIT) };
	}
	qsort(entries, files, sizeof *entries, latest_first);
	int64_t size = CACHE_FILE_LIMIT;
	for (int i = 0; i < files; i++)
		if ((size += entries[i].size) > CACHE_FOLDER_LIMIT || i + 1 >= CACHE_MOST_FILES)
			unlinkat(folder, entries[i].name, 0);
	for (int i = 0; i < count; i++)
		free(names[i]);
	free(names);
}

int cache_folder_open_file(const char *name, int flags)
{
	AUTO_CLOSE int folder = cache_is_wanted() ? open_folder(flags & O_CREAT) : -1;
	if (folder < 0)
		return -1;
	if (flags & O_CREAT)
		make_room(folder, name);
	int fd = if_private(openat(folder, name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
				   S_IRUSR | S_IWUSR),
			    S_IFREG);
	if (fd >= 0)
		futimens(fd, NULL); /* Marks it as used. */
	return fd;
}
