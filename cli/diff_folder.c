#include "cli/diff_folder.h"

#include "common/text.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>

static bool is_profile(const FTSENT *entry)
{
	static const char *const endings[] = { ".pb.gz", ".pb",	    ".pprof",  ".prof",
					       ".cpu",	 ".heap",   ".folded", ".collapsed",
					       ".perf",	 "perf.txt" };
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (text_ends_with(entry->fts_name, endings[i]))
			return entry->fts_info == FTS_F || entry->fts_info == FTS_SL;
	return false;
}

bool profile_list(const char *path, profile_paths *out, struct error *err)
{
	char *roots[] = { (char *)path, NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	if (!tree)
		return error_from_errno(err, errno, "cannot read %s", path);
	for (FTSENT *entry; (entry = fts_read(tree));) {
		if (entry->fts_level == FTS_ROOTLEVEL)
			continue;
		if (entry->fts_name[0] == '.')
			fts_set(tree, entry, FTS_SKIP);
		else if (is_profile(entry))
			ARRAY_PUSH(*out, xstrdup(entry->fts_path));
	}
	fts_close(tree);
	return true;
}

void profile_paths_free(profile_paths *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		free(paths->items[i]);
	free(paths->items);
}
