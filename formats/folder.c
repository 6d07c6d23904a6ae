#include "formats/folder.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/module_glob.h"
#include "common/text.h"
#include "formats/window_name.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

struct lister {
	const struct file_choice *choice;
	struct folder_listing *listing;
};

struct entries {
	struct dirent **items;
	int count;
};

static void entries_free(struct entries *entries)
{
	for (int i = 0; i < entries->count; i++)
		free(entries->items[i]);
	free(entries->items);
}

bool time_span_check(struct time_span *span, const char *since, const char *until,
		     struct error *err)
{
	if (span->until_unix_ns && span->since_unix_ns > span->until_unix_ns)
		return error_set(err, "%s is later than %s; exchange the two", since, until);
	span->until_unix_ns += span->until_unix_ns && span->since_unix_ns == span->until_unix_ns;
	return true;
}

bool file_choice_has_service(const struct file_choice *choice, const char *service)
{
	ARRAY_FOREACH(glob, choice->services)
		if (glob_matches(*glob, service))
			return true;
	return choice->services.count == 0;
}

bool is_folder(const char *path)
{
	struct stat file;
	return stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

static bool has_profile_ending(const char *name)
{
	static const char *const endings[] = { ".pb.gz", ".pb",	    ".pprof",  ".prof",
					       ".cpu",	 ".heap",   ".folded", ".collapsed",
					       ".perf",	 "perf.txt" };
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (text_ends_with(name, endings[i]))
			return true;
	return false;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static int compare_names(const struct dirent **left, const struct dirent **right)
{
	return strcmp((*left)->d_name, (*right)->d_name);
}

/* Not every file system tells it in the folder's entry. */
static int type_of(const struct dirent *entry, const char *path)
{
	struct stat file;
	return entry->d_type == DT_UNKNOWN && lstat(path, &file) == 0 ? IFTODT(file.st_mode)
								      : entry->d_type;
}

static bool overlaps_later_ones(const char *path, int64_t start, int64_t since)
{
	struct stat file;
	return since - start < WINDOW_OVERLAP_NS && stat(path, &file) == 0 &&
	       window_was_written_after(start, timespec_ns(file.st_mtim), since);
}

static bool is_out_of_span(struct time_span span, const struct entries *entries, int index,
			   const char *path, int64_t start)
{
	if (span.until_unix_ns && start >= span.until_unix_ns)
		return true;
	int64_t next = index + 1 < entries->count
			       ? window_name_start(entries->items[index + 1]->d_name)
			       : 0;
	return next && next <= span.since_unix_ns &&
	       !overlaps_later_ones(path, start, span.since_unix_ns);
}

/* `service` is NULL if the folder's name does not tell it. */
static void add_file(struct lister *lister, const struct entries *entries, int index,
		     const char *path, const char *service)
{
	struct folder_listing *listing = lister->listing;
	int64_t start = window_name_start(entries->items[index]->d_name);
	if (start && service && !file_choice_has_service(lister->choice, service)) {
		size_t count = listing->other_services.count;
		if (!count || strcmp(listing->other_services.items[count - 1], service) != 0)
			ARRAY_PUSH(listing->other_services, xstrdup(service));
	} else if (start && is_out_of_span(lister->choice->span, entries, index, path, start)) {
		listing->passed_over++;
	} else {
		ARRAY_PUSH(listing->files,
			   (struct listed_file){ xstrdup(path), start, start && service, false });
	}
}

/* Retention may remove a folder at any time, and a root collector's store holds other users'. */
static bool pass_over_folder(struct lister *lister, const char *folder, int code)
{
	if (code == EACCES)
		ARRAY_PUSH(lister->listing->forbidden, xstrdup(folder));
	return code == EACCES || code == ENOENT;
}

// NOLINTNEXTLINE(misc-no-recursion): the length of a path bounds the depth.
static bool add_folder(struct lister *lister, const char *folder, bool is_top, struct error *err)
{
	AUTO(entries_free) struct entries entries = { 0 };
	entries.count = scandir(folder, &entries.items, is_visible, compare_names);
	int code = errno;
	if (entries.count < 0)
		return (!is_top && pass_over_folder(lister, folder, code)) ||
		       error_from_errno(err, code, "cannot read %s", folder);

	/* The folder that the user named may have any name. */
	const char *name = text_base_name(folder);
	AUTO_FREE char *service =
		is_top || window_name_is_cut(name) ? NULL : window_name_service(name);
	for (int i = 0; i < entries.count; i++) {
		const struct dirent *entry = entries.items[i];
		AUTO_FREE char *path = xasprintf(
			"%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", entry->d_name);
		int type = type_of(entry, path);
		if (type == DT_DIR && !add_folder(lister, path, false, err))
			return false;
		if ((type == DT_REG || type == DT_LNK) && has_profile_ending(entry->d_name))
			add_file(lister, &entries, i, path, service);
	}
	return true;
}

bool folder_list(const char *folder, const struct file_choice *choice, struct folder_listing *out,
		 struct error *err)
{
	if (!add_folder(&(struct lister){ choice, out }, folder, true, err))
		return false;
	if (out->files.count || out->passed_over || out->other_services.count)
		return true;
	if (out->forbidden.count)
		return error_from_errno(err, EACCES, "cannot read %s", out->forbidden.items[0]);
	return error_set(err, "%s: no profile (such as *.pb.gz) in this folder", folder);
}

void folder_listing_free(struct folder_listing *listing)
{
	ARRAY_FOREACH(file, listing->files)
		free(file->path);
	ARRAY_FOREACH(service, listing->other_services)
		free(*service);
	ARRAY_FOREACH(folder, listing->forbidden)
		free(*folder);
	free(listing->files.items);
	free(listing->other_services.items);
	free(listing->forbidden.items);
}
