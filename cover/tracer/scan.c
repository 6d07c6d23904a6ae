#include "cover/tracer/scan.h"

#include "common/cleanup.h"
#include "common/os/maps_line.h"
#include "common/text.h"
#include "cover/plan/x86_64.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>

/* Only private mappings of code: a trap in a shared one would reach the file. */
static bool parse_mapping(char *line, struct maps_line *out)
{
	if (!maps_line_parse(line, out) || strcmp(out->rights + 2, "xp") != 0)
		return false;
	if (text_ends_with(out->path, " (deleted)"))
		*strrchr(out->path, ' ') = '\0';
	return out->inode;
}

static bool find_bias(const struct cover_binary *binary, const struct maps_line *mapped,
		      uint64_t *bias)
{
	ARRAY_FOREACH(segment, binary->segments) {
		if (mapped->file_offset >= align_down(segment->file_offset, PAGE_SIZE) &&
		    mapped->file_offset < segment->file_offset + segment->size) {
			*bias = mapped->start - mapped->file_offset + segment->file_offset -
				segment->elf_addr;
			return true;
		}
	}
	return false;
}

static bool keep_known_image(struct space *space, const struct maps_line *mapped)
{
	uint64_t bias;
	ARRAY_FOREACH(image, space->images)
		if (image->binary->version.inode == mapped->inode &&
		    find_bias(image->binary, mapped, &bias) && bias == image->bias)
			return image->is_mapped = true;
	return false;
}

/* A library that has no name any more, or never had one, may still be open. */
static struct cover_binary *find_open_library(struct shelf *shelf, pid_t tid,
					      const struct maps_line *mapped)
{
	AUTO_FREE char *folder = xasprintf("/proc/%d/fd", tid);
	DIR *entries = opendir(folder);
	struct cover_binary *binary = NULL;
	for (const struct dirent *entry; entries && !binary && (entry = readdir(entries));) {
		AUTO_FREE char *source = xasprintf("%s/%s", folder, entry->d_name);
		binary = shelf_find(shelf, source, mapped->inode, mapped->path, ROLE_LIBRARY);
	}
	if (entries)
		closedir(entries);
	return binary;
}

static struct cover_binary *find_binary(struct shelf *shelf, pid_t tid,
					const struct maps_line *mapped, bool is_command)
{
	AUTO_FREE char *program = xasprintf("/proc/%d/exe", tid);
	AUTO_FREE char *in_its_root = xasprintf("/proc/%d/root%s", tid, mapped->path);
	const char *path = mapped->path;
	return shelf_find(shelf, program, mapped->inode, path,
			  is_command ? ROLE_COMMAND : ROLE_PROGRAM)
		       ?: shelf_find(shelf, path, mapped->inode, path, ROLE_LIBRARY)
		       ?: shelf_find(shelf, in_its_root, mapped->inode, path, ROLE_LIBRARY)
		       ?: find_open_library(shelf, tid, mapped);
}

void scan_space(struct space *space, struct shelf *shelf, pid_t tid, bool is_command)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", tid);
	FILE *maps = fopen(path, "re");
	if (!maps)
		return;
	ARRAY_FOREACH(image, space->images)
		image->is_mapped = false;
	AUTO_FREE char *line = NULL;
	for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
		struct maps_line mapped;
		if (!parse_mapping(line, &mapped) || keep_known_image(space, &mapped))
			continue;
		struct cover_binary *binary = find_binary(shelf, tid, &mapped, is_command);
		uint64_t bias;
		if (binary && find_bias(binary, &mapped, &bias) && !space_add(space, binary, bias))
			error_from_errno(
				&shelf->findings->failure, errno,
				"cannot set breakpoints in %s (a security module or sandbox "
				"may forbid writing to code)",
				mapped.path);
		else if (!binary && shelf->scope->only.count &&
			 scope_has_module(shelf->scope, mapped.path, ROLE_LIBRARY))
			findings_note(shelf->findings, "%s was gone before it could be read",
				      mapped.path);
	}
	fclose(maps);

	size_t kept = 0;
	ARRAY_FOREACH(image, space->images)
		if (image->is_mapped)
			space->images.items[kept++] = *image;
	/* A thread that is killed meanwhile shows nothing, but its memory may have other users. */
	space->images.count = kept ?: space->images.count;
}
