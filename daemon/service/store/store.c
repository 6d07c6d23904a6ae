#include "daemon/service/store/store.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "daemon/service/store/store_names.h"
#include "formats/sum_name.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define LEFTOVER_AGE_NS (600 * SECOND_NS)

/* Root's must let each user reach their own folder. */
bool store_open(const char *folder, struct error *err)
{
	AUTO_FREE char *path = xasprintf("%s/", folder);
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(path, geteuid() == 0 ? 0755 : 0700) != 0 && errno != EEXIST &&
		    access(path, F_OK) != 0)
			return error_from_errno(err, errno, "cannot create %s", path);
		*slash = '/';
	}
	return access(path, W_OK | X_OK) == 0 ||
	       error_from_errno(err, errno, "cannot write to %s", folder);
}

static int open_top(const char *folder)
{
	return open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int open_inner(int parent, const char *name)
{
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Replaces `*folder` by its folder `name`, which is created for `owner` if need be. */
static bool descend(int *folder, const char *name, struct user owner, struct error *err)
{
	bool is_new = mkdirat(*folder, name, 0700) == 0;
	if (!is_new && errno != EEXIST)
		return error_from_errno(err, errno, "cannot create %s", name);
	AUTO_CLOSE int inner = open_inner(*folder, name);
	struct stat status;
	if (inner < 0 || fstat(inner, &status) != 0)
		return error_from_errno(err, errno, "cannot open %s", name);
	if (geteuid() == 0 && status.st_uid != owner.uid) {
		/* In a folder that all may write, another user could have made it first. */
		if (status.st_uid != 0 || fchown(inner, owner.uid, owner.gid) != 0)
			return error_set(err, "%s belongs to user %u", name, status.st_uid);
	}
	if (is_new)
		fsync(*folder);
	close_fd(folder);
	*folder = take_fd(&inner);
	return true;
}

/* The names of a service's folder and of a file in it. */
struct destination {
	struct user owner;
	const char *service, *name;
};

static bool write_in_service_folder(int parent, struct destination to, struct bytes content,
				    struct error *err)
{
	AUTO_CLOSE int current = dup(parent);
	if (!descend(&current, to.service, to.owner, err))
		return false;
	if (fchdir(current) != 0)
		return error_from_errno(err, errno, "cannot enter the service's folder");
	if (!file_write(to.name, content, FILE_SYNCED, err))
		return false;
	return fsync(current) == 0 || errno == EINVAL ||
	       error_from_errno(err, errno, "cannot sync the service's folder");
}

static bool write_within(const char *folder, struct destination to, struct bytes content,
			 struct error *err)
{
	AUTO_CLOSE int current = open_top(folder);
	if (current < 0)
		return error_from_errno(err, errno, "cannot open it");
	struct user owner = to.owner;
	if (owner.uid != geteuid() &&
	    !(descend(&current, name_user_folder(owner.uid).text, owner, err) &&
	      user_become(owner, err)))
		return false;
	/* A sweep may remove the service's folder while it is empty. */
	for (int tries = 0; tries < 2; tries++)
		if (write_in_service_folder(current, to, content, err))
			return true;
	return false;
}

bool store_write(const char *folder, const struct window *window, struct bytes content,
		 struct error *err)
{
	struct file_name service = name_service_folder(window->service),
			 name = name_window(window->start_unix_ns);
	struct destination to = { window->user, service.text, name.text };
	return store_open(folder, err) &&
	       (write_within(folder, to, content, err) || error_prefix(err, "%s", folder));
}

bool store_write_sum(const char *folder, const char *path, struct user owner, struct bytes content,
		     struct error *err)
{
	const char *name = text_base_name(path);
	AUTO_FREE char *above = xstrndup(path, MAX(name - path, 1) - 1);
	return write_within(folder, (struct destination){ owner, text_base_name(above), name },
			    content, err) ||
	       error_prefix(err, "%s", folder);
}

/* A file in a service's folder. */
struct finding {
	struct stored_window window; /* All but its start. */
	int folder;
	const char *name;
};

struct search {
	void (*on_file)(struct search *search, struct finding *finding);
	void (*visit)(void *context, const struct stored_window *window);
	void *context;
};

static void close_listing(DIR **listing)
{
	if (*listing)
		closedir(*listing);
}

static DIR *list(int folder)
{
	return folder < 0 ? NULL : fdopendir(folder);
}

static void search_service(struct search *search, int parent, const char *prefix, const char *name,
			   uid_t uid)
{
	struct file_name service;
	if (!read_service_folder(name, &service))
		return;
	AUTO(close_listing) DIR *listing = list(open_inner(parent, name));
	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		struct stat status;
		if (fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
		    !S_ISREG(status.st_mode))
			continue;
		AUTO_FREE char *path = xasprintf("%s%s/%s", prefix, name, entry->d_name);
		/* A user can give a file any time and, with holes, any size. */
		status.st_mtim.tv_sec =
			MAX(0, MIN(status.st_mtim.tv_sec, INT64_MAX / SECOND_NS - 1));
		struct stored_window window = { uid,
						service.text,
						path,
						0,
						timespec_ns(status.st_mtim),
						MIN(status.st_size, INT32_MAX) };
		search->on_file(search, &(struct finding){ window, dirfd(listing), entry->d_name });
	}
}

static void search_user(struct search *search, int parent, const char *name, uid_t uid)
{
	AUTO_FREE char *prefix = xasprintf("%s/", name);
	AUTO(close_listing) DIR *listing = list(open_inner(parent, name));
	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		search_service(search, dirfd(listing), prefix, entry->d_name, uid);
}

static void search_store(struct search *search, const char *folder)
{
	AUTO(close_listing) DIR *listing = list(open_top(folder));
	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		uid_t uid;
		if (read_user_folder(entry->d_name, &uid))
			search_user(search, dirfd(listing), entry->d_name, uid);
		else
			search_service(search, dirfd(listing), "", entry->d_name, geteuid());
	}
}

static void visit_window(struct search *search, struct finding *finding)
{
	if (read_window_name(finding->name, &finding->window.start_unix_ns))
		search->visit(search->context, &finding->window);
}

void store_list(const char *folder,
		void (*visit)(void *context, const struct stored_window *window), void *context)
{
	search_store(&(struct search){ visit_window, visit, context }, folder);
}

static void visit_or_tidy(struct search *search, struct finding *finding)
{
	if (is_sum_name(finding->name))
		search->visit(search->context, &finding->window);
	else if (text_starts_with(finding->name, ".sleepy-") &&
		 text_ends_with(finding->name, ".tmp") &&
		 clock_ns(CLOCK_REALTIME) - finding->window.written_unix_ns > LEFTOVER_AGE_NS)
		unlinkat(finding->folder, finding->name, 0);
	else
		visit_window(search, finding);
}

void store_take_stock(const char *folder,
		      void (*visit)(void *context, const struct stored_window *window),
		      void *context)
{
	search_store(&(struct search){ visit_or_tidy, visit, context }, folder);
}

/* A window's path, taken apart. */
struct whereabouts {
	char *parts;
	const char *service, *name;
	int parent, folder; /* What holds the service's folder, and that folder. */
};

static void forget_whereabouts(struct whereabouts *place)
{
	free(place->parts);
	close_fd(&place->parent);
	close_fd(&place->folder);
}

static struct whereabouts locate(const char *folder, const char *path)
{
	struct whereabouts place = { .parts = xstrdup(path),
				     .parent = open_top(folder),
				     .folder = -1 };
	char *rest = place.parts;
	place.service = strsep(&rest, "/");
	uid_t uid;
	if (rest && read_user_folder(place.service, &uid)) {
		AUTO_CLOSE int top = place.parent;
		place.parent = open_inner(top, place.service);
		place.service = strsep(&rest, "/");
	}
	place.name = rest;
	struct file_name service;
	int64_t start_unix_ns;
	if (rest && read_service_folder(place.service, &service) &&
	    (read_window_name(rest, &start_unix_ns) || is_sum_name(rest)))
		place.folder = open_inner(place.parent, place.service);
	return place;
}

int store_open_file(const char *folder, const char *path)
{
	AUTO(forget_whereabouts) struct whereabouts place = locate(folder, path);
	if (place.folder < 0)
		return -1;
	AUTO_CLOSE int fd =
		openat(place.folder, place.name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status, holder;
	/* A user may have linked a file of someone else's into their folder. */
	bool is_window = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
			 fstat(place.folder, &holder) == 0 &&
			 (geteuid() != 0 || holder.st_uid == 0 || status.st_uid == holder.st_uid);
	return is_window ? take_fd(&fd) : -1;
}

bool store_remove_file(const char *folder, const char *path)
{
	AUTO(forget_whereabouts) struct whereabouts place = locate(folder, path);
	if (place.folder < 0 || unlinkat(place.folder, place.name, 0) != 0)
		return false;
	unlinkat(place.parent, place.service, AT_REMOVEDIR);
	return true;
}
