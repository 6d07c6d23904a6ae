#include "formats/folder.h"

#include "common/text.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_profile(const FTSENT *entry)
{
	static const char *const endings[] = { ".pb.gz", ".pb",	    ".pprof",  ".prof",
					       ".cpu",	 ".heap",   ".folded", ".collapsed",
					       ".perf",	 "perf.txt" };
	if (entry->fts_info != FTS_F && entry->fts_info != FTS_SL)
		return false;
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (text_ends_with(entry->fts_name, endings[i]))
			return true;
	return false;
}

static int compare_names(const FTSENT **left, const FTSENT **right)
{
	return strcmp((*left)->fts_name, (*right)->fts_name);
}

static bool list_tree(FTS *tree, const char *path, profile_paths *out, struct error *err)
{
	for (FTSENT *entry; errno = 0, (entry = fts_read(tree));) {
		if (entry->fts_level > FTS_ROOTLEVEL && entry->fts_name[0] == '.') {
			fts_set(tree, entry, FTS_SKIP);
		} else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
			   entry->fts_info == FTS_NS) {
			return error_from_errno(err, entry->fts_errno, "cannot read %s",
						entry->fts_path);
		} else if (is_profile(entry)) {
			ARRAY_PUSH(*out, xstrdup(entry->fts_path));
		}
	}
	if (errno)
		return error_from_errno(err, errno, "cannot read %s", path);
	return out->count ||
	       error_set(err, "%s: no profile (such as *.pb.gz) in this folder", path);
}

bool profile_list(const char *path, profile_paths *out, struct error *err)
{
	struct stat file;
	if (stat(path, &file) < 0 || !S_ISDIR(file.st_mode))
		return true;
	char *roots[] = { (char *)path, NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
	if (!tree)
		return error_from_errno(err, errno, "cannot read %s", path);
	bool listed = list_tree(tree, path, out, err);
	fts_close(tree);
	return listed;
}

void profile_paths_free(profile_paths *paths)
{
	ARRAY_FOREACH(path, *paths)
		free(*path);
	free(paths->items);
}
