#include "formats/load.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/text.h"
#include "formats/decode.h"
#include "formats/folder.h"
#include "formats/limits.h"
#include "formats/merge.h"

#include <string.h>
#include <sys/stat.h>

struct loader {
	struct time_span span;
	struct profile *merged;
};

static void loader_free(struct loader *loader)
{
	profile_free(loader->merged);
}

static bool is_within(struct time_span span, const struct profile *profile, const char *path)
{
	int64_t start = profile->start_unix_ns, end;
	struct stat file;
	if (!start && stat(path, &file) == 0)
		start = timespec_ns(file.st_mtim) - profile->duration_ns;
	if (__builtin_add_overflow(start, profile->duration_ns, &end))
		end = INT64_MAX;
	/* Of two windows that meet at an end of the span, only the inner one counts. */
	return (!span.since_unix_ns || end > span.since_unix_ns || start == span.since_unix_ns) &&
	       (!span.until_unix_ns || start < span.until_unix_ns);
}

static bool add_file(struct loader *loader, const char *path, struct error *err)
{
	struct bytes content;
	if (!file_read(path, LIMIT_FILE_MIB * MIB, &content, err))
		return false;
	AUTO(profile_release) struct profile *profile = NULL;
	bool ok = profile_decode(content, &profile, err);
	free(content.data);

	if (ok && !is_within(loader->span, profile, path))
		return true;
	if (ok && loader->merged)
		ok = profile_merge(loader->merged, profile, err);
	else if (ok)
		loader->merged = TAKE(profile);
	return ok || error_prefix(err, "%s", path);
}

static bool add_path(struct loader *loader, const char *path, struct error *err)
{
	if (strcmp(path, "-") == 0)
		return add_file(loader, "/dev/stdin", err);
	AUTO(profile_paths_free) profile_paths files = { 0 };
	if (!profile_list(path, &files, err))
		return false;
	ARRAY_FOREACH(file, files)
		if (!add_file(loader, *file, err))
			return false;
	return files.count || add_file(loader, path, err);
}

bool profile_load_within(const char *const *paths, size_t count, struct time_span span,
			 struct profile **out, struct error *err)
{
	AUTO(loader_free) struct loader loader = { .span = span };
	for (size_t i = 0; i < count; i++)
		if (!add_path(&loader, paths[i], err))
			return false;
	if (!loader.merged)
		return error_set(err, "%s%s: nothing was recorded in the time that was asked for",
				 paths[0], count > 1 ? " and the others" : "");
	*out = TAKE(loader.merged);
	return true;
}
