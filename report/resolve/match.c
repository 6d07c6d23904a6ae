#include "report/resolve/match.h"

#include "common/cleanup.h"
#include "common/text.h"
#include "formats/folder.h"
#include "formats/profile/address.h"
#include "report/terminal/messages.h"

#include <string.h>

/* Each holds a descriptor, and a profile of a whole machine can list thousands of mappings. */
enum { MAX_FOUND_FILES = 512 };

static bool has_name(const struct program_file *file, const struct mapping *mapping)
{
	AUTO_FREE char *target = realpath(file->path, NULL);
	const char *name = text_base_name(mapping->path);
	return strcmp(name, text_base_name(file->path)) == 0 ||
	       (target && strcmp(name, text_base_name(target)) == 0);
}

/* A name counts only where the profile has no build id to go by. */
static bool belongs(const struct program_file *file, const struct mapping *mapping)
{
	return *mapping->build_id ? program_file_has_id(file, mapping->build_id)
				  : has_name(file, mapping);
}

static bool assign(struct matches *matches, const struct profile *profile,
		   struct program_file *file)
{
	bool is_used = false;
	for (size_t i = 0; i < profile->mappings.count; i++) {
		if (!belongs(file, &profile->mappings.items[i]))
			continue;
		is_used = true;
		if (!matches->of_mapping[i])
			matches->of_mapping[i] = file;
	}
	return is_used;
}

/* A program under another name is taken for the main one, unless something speaks against it.
 * Returns false with what the user should know. */
static bool assign_stray(struct matches *matches, const struct profile *profile,
			 struct program_file *file, struct error *err)
{
	ARRAY_FOREACH(mapping, profile->mappings)
		if (has_name(file, mapping))
			return error_set(err,
					 "%s is not used: it is another build than the profile's, "
					 "whose build id is %s",
					 file->path, mapping->build_id);
	if (!profile->mappings.count || matches->of_mapping[0] ||
	    *profile->mappings.items[0].build_id || is_library_name(file->path))
		return error_set(
			err, "%s is not used: no module of the profile has its build id or name",
			file->path);
	matches->of_mapping[0] = file;
	const char *main_path = profile->mappings.items[0].path;
	return !*main_path ||
	       error_set(err, "%s is taken for %s; the profile has no build id to check that by",
			 file->path, main_path);
}

static void try_path(struct matches *matches, const struct profile *profile, size_t mapping,
		     const char *path)
{
	struct program_file *file;
	struct error err;
	if (matches->of_mapping[mapping] || matches->files.count >= MAX_FOUND_FILES ||
	    !program_file_open(path, &file, &err))
		return;
	if (!belongs(file, &profile->mappings.items[mapping])) {
		program_file_close(file);
		return;
	}
	ARRAY_PUSH(matches->files, file);
	for (size_t i = mapping; i < profile->mappings.count; i++)
		if (!matches->of_mapping[i] &&
		    profile->mappings.items[i].path == profile->mappings.items[mapping].path &&
		    profile->mappings.items[i].build_id ==
			    profile->mappings.items[mapping].build_id)
			matches->of_mapping[i] = file;
}

static void search_folder(struct matches *matches, const struct profile *profile,
			  const char *folder)
{
	for (size_t i = 0; i < profile->mappings.count; i++) {
		const char *path = profile->mappings.items[i].path;
		AUTO_FREE char *beside = xasprintf("%s/%s", folder, text_base_name(path));
		AUTO_FREE char *below = xasprintf("%s/%s", folder, path);
		try_path(matches, profile, i, beside);
		try_path(matches, profile, i, below);
	}
}

static bool use_files(struct matches *matches, const struct profile *profile,
		      const char *const *binaries, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		struct program_file *file;
		if (is_folder(binaries[i]))
			continue;
		if (!program_file_open(binaries[i], &file, err))
			return false;
		ARRAY_PUSH(matches->files, file);
	}
	AUTO_FREE bool *is_used = xcalloc(count, sizeof *is_used);
	for (size_t i = 0; i < matches->files.count; i++)
		is_used[i] = assign(matches, profile, matches->files.items[i]);
	for (size_t i = 0; i < matches->files.count; i++)
		if (!is_used[i] && !assign_stray(matches, profile, matches->files.items[i], err))
			print_warning(err);
	return true;
}

bool matches_find(struct matches *matches, const struct profile *profile, const bool *wanted,
		  const char *const *binaries, size_t count, struct error *err)
{
	matches->of_mapping = xcalloc(profile->mappings.count, sizeof *matches->of_mapping);
	if (!use_files(matches, profile, binaries, count, err))
		return false;
	for (size_t i = 0; i < count; i++)
		if (is_folder(binaries[i]))
			search_folder(matches, profile, binaries[i]);
	for (size_t i = 0; i < profile->mappings.count; i++)
		if (wanted[i] && *profile->mappings.items[i].build_id)
			try_path(matches, profile, i, profile->mappings.items[i].path);
	return true;
}

void matches_free(struct matches *matches)
{
	ARRAY_FOREACH(file, matches->files) {
		while (module_fill_cache((*file)->module))
			continue;
		program_file_close(*file);
	}
	free(matches->files.items);
	free(matches->of_mapping);
}
