/* A program's exit waits for this, so the work is bounded, and the busiest sources come first. */
#include "common/cleanup.h"
#include "common/clock.h"
#include "common/key_set.h"
#include "common/os/root.h"
#include "formats/profile/fingerprint.h"

#include <fcntl.h>
#include <string.h>

enum {
	MOST_LINES = 4000, /* Each adds at most 30 bytes to the file. */
	MOST_MILLISECONDS = 100,
	FILES_AT_ANY_SPEED = 16, /* A busy machine must not cost a profile all its fingerprints. */
	FOLDERS_TO_TRY = 3,
};

struct place {
	const char *file;
	int64_t line;
};

struct sampled_line {
	struct place place;
	uint32_t mapping;
	double weight;
};

struct sampled_file {
	const char *path;
	uint32_t mapping; /* Of its busiest line. */
	int root;	  /* Of that. */
	ARRAY(int64_t) lines;
};

typedef ARRAY(struct sampled_line) sampled_lines;
typedef ARRAY(struct sampled_file) sampled_files;

static int heavier_first(const void *left, const void *right)
{
	const struct sampled_line *a = left, *b = right;
	return (a->weight < b->weight) - (a->weight > b->weight);
}

static sampled_lines find_busiest_lines(const struct profile *profile)
{
	AUTO_FREE double *weights = xcalloc(profile->locations.count, sizeof *weights);
	ARRAY_FOREACH(sample, profile->samples)
		for (uint32_t level = 0; level < sample->depth; level++)
			weights[sample->stack[level]] += sample->values[profile->default_type];

	sampled_lines lines = { 0 };
	struct key_set places = { 0 };
	for (size_t i = 0; i < profile->locations.count; i++) {
		const struct location *location = &profile->locations.items[i];
		struct place place = { profile->functions.items[location->function].file,
				       location->line };
		if (!*place.file || place.line <= 0)
			continue;
		struct key key = key_set_add(&places, &place, sizeof place);
		if (key.number >= lines.count)
			ARRAY_PUSH(lines, (struct sampled_line){ place, location->mapping, 0 });
		lines.items[key.number].weight += weights[i];
	}
	key_set_free(&places);
	if (lines.count)
		qsort(lines.items, lines.count, sizeof *lines.items, heavier_first);
	return lines;
}

static sampled_files group_by_file(const sampled_lines *lines)
{
	sampled_files files = { 0 };
	struct key_set paths = { 0 };
	ARRAY_FOREACH(line, *lines) {
		struct key key = key_set_add(&paths, &line->place.file, sizeof line->place.file);
		if (key.number >= files.count)
			ARRAY_PUSH(files, (struct sampled_file){ .path = line->place.file,
								 .mapping = line->mapping });
		if (line - lines->items < MOST_LINES)
			ARRAY_PUSH(files.items[key.number].lines, line->place.line);
	}
	key_set_free(&paths);
	return files;
}

static bool read_in(int root, const char *path, struct source_text *text)
{
	AUTO_CLOSE int handle = root == OWN_ROOT ? -1 : root_open(root, path, O_PATH | O_CLOEXEC);
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", handle);
	return source_text_read(handle < 0 ? path : link, text);
}

/* A relative path starts at the project's root, which is mostly at or just above the binary. */
static bool read_source(const struct profile *profile, const struct sampled_file *file,
			struct source_text *text)
{
	if (file->path[0] == '/')
		return read_in(file->root, file->path, text);
	if (file->mapping == PROFILE_NO_MAPPING)
		return false;
	AUTO_FREE char *folder = xstrdup(profile->mappings.items[file->mapping].path);
	char *slash;
	for (int level = 0; level < FOLDERS_TO_TRY && (slash = strrchr(folder, '/')); level++) {
		*slash = '\0';
		AUTO_FREE char *path = xasprintf("%s/%s", folder, file->path);
		if (read_in(file->root, path, text))
			return true;
	}
	return false;
}

static enum source_age age_of(const struct profile *profile, const struct sampled_file *file,
			      const struct source_text *text)
{
	if (file->mapping == PROFILE_NO_MAPPING)
		return SOURCE_AGE_AS_BUILT;
	AUTO_CLOSE int handle = root_open(file->root, profile->mappings.items[file->mapping].path,
					  O_PATH | O_CLOEXEC);
	struct stat binary;
	if (fstat(handle, &binary) < 0)
		return SOURCE_AGE_AS_BUILT;
	int64_t written = timespec_ns(text->status.st_mtim);
	if (written <= timespec_ns(binary.st_mtim))
		return SOURCE_AGE_AS_BUILT;
	bool was_running = written > profile->start_unix_ns && written <= clock_ns(CLOCK_REALTIME);
	return was_running ? SOURCE_AGE_EDITED : SOURCE_AGE_NEWER;
}

void fingerprints_record(struct profile *profile,
			 int (*root_of)(const char *path, const char *build_id))
{
	sampled_lines lines = find_busiest_lines(profile);
	sampled_files files = group_by_file(&lines);
	int64_t deadline = clock_ns(CLOCK_MONOTONIC) + MOST_MILLISECONDS * MILLISECOND_NS;
	ARRAY_FOREACH(file, files) {
		file->root = OWN_ROOT;
		if (root_of && file->mapping != PROFILE_NO_MAPPING) {
			const struct mapping *module = &profile->mappings.items[file->mapping];
			file->root = root_of(module->path, module->build_id);
		}
		AUTO(source_text_free) struct source_text text = { 0 };
		bool has_time = file - files.items < FILES_AT_ANY_SPEED ||
				clock_ns(CLOCK_MONOTONIC) < deadline;
		if (has_time && read_source(profile, file, &text))
			fingerprint_add(profile, file->path, age_of(profile, file, &text), &text,
					file->lines.items, file->lines.count);
		free(file->lines.items);
	}
	free(files.items);
	free(lines.items);
}
