#include "report/asm/annotate_binary.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/text.h"

#include <string.h>
#include <sys/stat.h>

static bool has_line(struct program_file *file, uint64_t elf_addr, int64_t line)
{
	struct source_frame frames[MOST_INLINED];
	struct module *module = program_file_module(file);
	size_t count = module ? module_lookup(module, elf_addr, frames, MOST_INLINED) : 0;
	for (size_t i = 0; i < count; i++)
		if (frames[i].line == line)
			return true;
	return false;
}

/* Without a build id: the file must put every sampled address where the profile does. */
static bool agrees_with(struct program_file *file, const struct profile *profile, uint32_t mapping)
{
	ARRAY_FOREACH(location, profile->locations) {
		uint64_t elf_addr;
		if (location->mapping == mapping &&
		    (!program_file_elf_addr(file, &profile->mappings.items[mapping],
					    location->address, &elf_addr) ||
		     (location->line && !has_line(file, elf_addr, location->line))))
			return false;
	}
	return true;
}

static bool was_written_later(const struct program_file *file, const struct profile *profile)
{
	struct stat status;
	return profile->start_unix_ns && fstat(file->fd, &status) == 0 &&
	       (double)timespec_ns(status.st_mtim) >
		       (double)profile->start_unix_ns + (double)profile->duration_ns;
}

static bool try_file(const char *path, bool is_given, const struct profile *profile,
		     uint32_t mapping, struct program_file **out, struct error *err)
{
	struct program_file *file;
	if (!program_file_open(path, &file, err))
		return false;
	const char *build_id = profile->mappings.items[mapping].build_id;
	if (*build_id ? program_file_has_id(file, build_id)
		      : (is_given || !was_written_later(file, profile)) &&
				agrees_with(file, profile, mapping)) {
		*out = file;
		return true;
	}
	program_file_close(file);
	return error_set(err, "%s has changed since the recording", path);
}

bool open_recorded_binary(const struct selection_options *options, const struct profile *profile,
			  uint32_t mapping, struct program_file **out, struct error *err)
{
	const struct mapping *recorded = &profile->mappings.items[mapping];
	const char *name = text_base_name(recorded->path);
	for (size_t i = 0; i < options->binaries.count; i++) {
		const char *given = options->binaries.items[i];
		AUTO_FREE char *beside = xasprintf("%s/%s", given, name);
		AUTO_FREE char *below = xasprintf("%s/%s", given, recorded->path);
		bool may_be_it = *recorded->build_id || mapping == 0 ||
				 strcmp(text_base_name(given), name) == 0;
		if ((may_be_it && try_file(given, true, profile, mapping, out, err)) ||
		    try_file(beside, true, profile, mapping, out, err) ||
		    try_file(below, true, profile, mapping, out, err))
			return true;
	}
	if (try_file(recorded->path, false, profile, mapping, out, err))
		return true;
	struct error cause = *err;
	return error_set(err, "%s; name the build that was recorded with --binary", cause.message);
}
