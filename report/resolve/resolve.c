#include "report/resolve/resolve.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/text.h"
#include "formats/profile/address.h"
#include "formats/profile/copy.h"
#include "formats/profile/tracks.h"
#include "report/resolve/bias.h"
#include "report/resolve/match.h"
#include "report/resolve/names.h"

#include <inttypes.h>
#include <string.h>

#define ADVICE "warning=to name the bare addresses, add --binary FILE"

struct resolver {
	const struct profile *from;
	struct profile *into;
	struct matches matches;
	uint32_t *functions;	    /* into's index for each of from's, plus 1. */
	uint64_t *biases;	    /* For each location. */
	bool *shares_address;	    /* For each location: it is one of a chain of inlined calls. */
	ARRAY(uint32_t) frames;	    /* What each of from's locations became, back to back... */
	ARRAY(uint32_t) frame_ends; /* ...and where each one's end. */
	bool *has_its_exports;	    /* For each mapping: the collector has read at least those. */
	bool has_changed;
};

static void resolver_free(struct resolver *resolver)
{
	profile_free(resolver->into);
	matches_free(&resolver->matches);
	free(resolver->functions);
	free(resolver->biases);
	free(resolver->shares_address);
	free(resolver->has_its_exports);
	free(resolver->frames.items);
	free(resolver->frame_ends.items);
}

static bool is_bare(const struct profile *profile, const struct location *location)
{
	return is_address_name(profile->functions.items[location->function].name);
}

static bool *mappings_with(const struct profile *profile, bool bare_addresses)
{
	bool *has_some = xcalloc(profile->mappings.count, sizeof *has_some);
	ARRAY_FOREACH(location, profile->locations)
		if (location->mapping != PROFILE_NO_MAPPING &&
		    is_bare(profile, location) == bare_addresses)
			has_some[location->mapping] = true;
	return has_some;
}

static bool *find_shared_addresses(const struct profile *profile)
{
	bool *is_shared = xcalloc(profile->locations.count, sizeof *is_shared);
	AUTO_FREE uint32_t *first_user = xcalloc(profile->locations.count, sizeof *first_user);
	AUTO(key_set_free) struct key_set places = { 0 };
	for (size_t i = 0; i < profile->locations.count; i++) {
		const struct location *location = &profile->locations.items[i];
		uint64_t place[] = { location->mapping, location->address };
		struct key key = key_set_add(&places, place, sizeof place);
		if (key.is_new)
			first_user[key.number] = i;
		else
			is_shared[i] = is_shared[first_user[key.number]] = true;
	}
	return is_shared;
}

static void add_frame(struct resolver *resolver, struct location location, uint32_t function)
{
	location.function = function;
	ARRAY_PUSH(resolver->frames, profile_add_location(resolver->into, &location));
}

static uint32_t simplified_function(struct resolver *resolver, uint32_t index)
{
	if (!resolver->functions[index]) {
		struct function function = resolver->from->functions.items[index];
		AUTO_FREE char *name = simplified_name(&function);
		if (name) {
			function.linkage_name = function.name;
			function.name = name;
			resolver->has_changed = true;
		}
		resolver->functions[index] = profile_add_function(resolver->into, &function) + 1;
	}
	return resolver->functions[index] - 1;
}

/* Code without a symbol still gets one name for each function. */
static bool name_by_function_start(struct resolver *resolver, struct location location,
				   struct program_file *file, uint64_t elf_addr)
{
	uint64_t start;
	if (!program_file_function_start(file, elf_addr, &start))
		return false;
	const char *path = resolver->from->mappings.items[location.mapping].path;
	AUTO_FREE char *name =
		xasprintf("%s+0x%" PRIx64, text_base_name(*path ? path : file->path), start);
	if (strcmp(name, resolver->from->functions.items[location.function].name) == 0)
		return false;
	add_frame(resolver, location,
		  profile_add_function(resolver->into, &(struct function){ .name = name }));
	return true;
}

/* Whether `frames` should replace one that has a name but no source. Without a build id, that name
 * is what shows the binary to be the right one. */
static bool adds_source(const struct resolver *resolver, uint32_t index,
			const struct source_frame *frames, size_t count)
{
	const struct profile *from = resolver->from;
	const struct location *location = &from->locations.items[index];
	if (!count || !frames[0].line || resolver->shares_address[index])
		return false;
	return *from->mappings.items[location->mapping].build_id ||
	       frame_has_name(&frames[count - 1], from->functions.items[location->function].name);
}

static bool symbolise(struct resolver *resolver, uint32_t index)
{
	const struct profile *from = resolver->from;
	struct location location = from->locations.items[index];
	if (location.mapping == PROFILE_NO_MAPPING || location.line ||
	    *from->functions.items[location.function].file)
		return false;
	struct program_file *file = resolver->matches.of_mapping[location.mapping];
	uint64_t elf_addr = location.address - resolver->biases[index];
	if (!file ||
	    (!resolver->biases[index] &&
	     !program_file_elf_addr(file, &from->mappings.items[location.mapping], location.address,
				    &elf_addr)) ||
	    !program_file_module(file))
		return false;
	if (resolver->has_its_exports && resolver->has_its_exports[location.mapping] &&
	    module_has_only_exports(file->module))
		return false;

	struct source_frame frames[MOST_INLINED];
	size_t count = module_lookup(file->module, elf_addr, frames, COUNT_OF(frames));
	if (!is_bare(from, &location) && !adds_source(resolver, index, frames, count))
		return false;
	for (size_t i = 0; i < count; i++) {
		struct function function = { frames[i].function, frames[i].linkage_name,
					     frames[i].file, frames[i].start_line };
		location.line = frames[i].line;
		add_frame(resolver, location, profile_add_function(resolver->into, &function));
	}
	return count || name_by_function_start(resolver, location, file, elf_addr);
}

static void resolve_locations(struct resolver *resolver)
{
	const struct profile *from = resolver->from;
	for (size_t i = 0; i < from->locations.count; i++) {
		const struct location *location = &from->locations.items[i];
		if (resolver->matches.files.count && symbolise(resolver, i))
			resolver->has_changed = true;
		else
			add_frame(resolver, *location,
				  simplified_function(resolver, location->function));
		ARRAY_PUSH(resolver->frame_ends, resolver->frames.count);
	}
}

static void copy_samples(const struct resolver *resolver)
{
	AUTO(sample_copier_free) struct sample_copier copier = { .to = resolver->into };
	const uint32_t *ends = resolver->frame_ends.items;
	AUTO_FREE uint32_t *copy_of = sample_map_create(resolver->from->samples.count);
	uint32_t *copy = copy_of;
	ARRAY_FOREACH(sample, resolver->from->samples) {
		for (const uint32_t *at = sample->stack; at < sample->stack + sample->depth; at++)
			for (uint32_t i = *at ? ends[*at - 1] : 0; i < ends[*at]; i++)
				ARRAY_PUSH(copier.stack, resolver->frames.items[i]);
		*copy++ = sample_copier_add(&copier, sample, sample->values);
	}
	if (resolver->from->timeline)
		profile_add_timeline(resolver->into, resolver->from, copy_of);
	profile_tidy_timeline(resolver->into);
}

static void note_problems(struct profile *profile, const struct matches *matches)
{
	ARRAY_FOREACH(file, matches->files)
		if ((*file)->module && module_problem((*file)->module))
			profile_add_comment(profile, "warning=%s: %s", (*file)->path,
					    module_problem((*file)->module));
}

/* Those were symbolised as far as their binaries then allowed. */
static bool is_sleepys_own(const struct profile *profile)
{
	return profile_comment(profile, "engine") || profile_comment(profile, "mode");
}

static void suggest_binary(struct profile *profile, const struct matches *matches,
			   const bool *is_bare)
{
	if (profile->mappings.count && is_bare[0] && !matches->of_mapping[0] &&
	    !is_sleepys_own(profile)) {
		const char *path = profile->mappings.items[0].path;
		profile_add_comment(profile, ADVICE "%s%s", *path ? " for " : "", path);
	}
}

void resolve_drop_advice(struct profile *profile)
{
	size_t kept = 0;
	ARRAY_FOREACH(comment, profile->comments)
		if (!text_starts_with(*comment, ADVICE))
			profile->comments.items[kept++] = *comment;
	profile->comments.count = kept;
}

bool resolve_profile(struct profile **profile, const char *const *binaries, size_t count,
		     struct error *err)
{
	struct profile *from = *profile;
	AUTO(resolver_free) struct resolver resolver = { .from = from };
	AUTO_FREE bool *wanted = mappings_with(from, true);
	if (!matches_find(&resolver.matches, from, wanted, binaries, count, err))
		return false;
	if (resolver.matches.files.count) {
		resolver.shares_address = find_shared_addresses(from);
		resolver.biases = biases_find(from, &resolver.matches);
	}
	if (!count && is_sleepys_own(from))
		resolver.has_its_exports = mappings_with(from, false);
	resolver.functions = xcalloc(from->functions.count, sizeof *resolver.functions);
	resolver.into = profile_copy_outline(from);
	resolve_locations(&resolver);
	if (resolver.has_changed) {
		copy_samples(&resolver);
		*profile = TAKE(resolver.into);
		profile_free(from);
	}
	note_problems(*profile, &resolver.matches);
	suggest_binary(*profile, &resolver.matches, wanted);
	return true;
}
