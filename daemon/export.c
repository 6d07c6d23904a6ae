#include "daemon/export.h"

#include "common/cleanup.h"
#include "common/text.h"
#include "daemon/call_chain.h"
#include "daemon/call_counts.h"
#include "daemon/call_filter.h"
#include "daemon/row_labels.h"
#include "daemon/state.h"
#include "daemon/steering.h"
#include "symbolize/jit_map.h"

#include <inttypes.h>

struct exported_binary {
	const struct binary *binary;
	uint32_t mapping;
	struct jit_map *jit_map;
	UT_hash_handle hh;
};

struct exported_place {
	struct place *place;
	size_t first, count; /* In `locations`, once a sample has needed it. */
	const struct function_filter *judged_by;
	bool is_excluded;
	UT_hash_handle hh;
};

/* The frames from one call's site out to its caller; without a call, that of a leaf. */
struct exported_edge {
	struct edge {
		struct place *site, *caller;
		uint32_t is_leaf : 1, is_inlined : 1, is_import : 1, unused : 29, padding;
	} edge;
	size_t first, count; /* In `locations`. */
	UT_hash_handle hh;
};

struct name_use {
	const char *function, *signature;
	bool is_overloaded;
	UT_hash_handle hh;
};

struct export
{
	struct profile *profile;
	struct exported_binary *binaries;
	struct exported_place *places;
	struct exported_edge *edges;
	struct name_use *names;
	bool has_samples, has_calls;
	ARRAY(uint32_t) locations;
};

static struct exported_binary *export_binary(struct export *export, const struct binary *binary)
{
	struct exported_binary *exported;
	HASH_FIND_PTR(export->binaries, &binary, exported);
	if (exported)
		return exported;
	exported = xcalloc(1, sizeof *exported);
	exported->binary = binary;
	exported->mapping = PROFILE_NO_MAPPING;
	if (binary->kind == BINARY_ELF)
		exported->mapping = profile_add_mapping(
			export->profile,
			&(struct mapping){ binary->start, binary->end, binary->file_offset,
					   binary->path, binary->build_id });
	else if (binary->fd >= 0)
		exported->jit_map = jit_map_read(binary->fd);
	if (binary->problem)
		profile_add_comment(export->profile, "warning=%s: %s", binary->path,
				    binary->problem);
	HASH_ADD_PTR(export->binaries, binary, exported);
	return exported;
}

static bool has_parameters(const struct source_name *name)
{
	return name->function && name->signature && strcmp(name->function, name->signature) != 0;
}

static struct name_use *use_of(struct export *export, const struct source_name *name)
{
	struct name_use *use;
	HASH_FIND_STR(export->names, name->function, use);
	if (!use) {
		use = xcalloc(1, sizeof *use);
		use->function = name->function;
		use->signature = name->signature;
		HASH_ADD_KEYPTR(hh, export->names, use->function, strlen(use->function), use);
	}
	return use;
}

static struct exported_place *collect_place(struct export *export, struct place *place)
{
	struct exported_place *exported;
	HASH_FIND_PTR(export->places, &place, exported);
	if (exported)
		return exported;
	exported = xcalloc(1, sizeof *exported);
	exported->place = place;
	HASH_ADD_PTR(export->places, place, exported);
	ARRAY_FOREACH(name, place->names) {
		if (has_parameters(name)) {
			struct name_use *use = use_of(export, name);
			use->is_overloaded |= strcmp(use->signature, name->signature) != 0;
		}
	}
	return exported;
}

/* For a place that has no function's name. */
static char *make_up_name(const struct exported_binary *exported, const struct place *place)
{
	struct binary *binary = place->binary;
	const char *generated =
		exported->jit_map ? jit_map_lookup(exported->jit_map, place->address) : NULL;
	if (generated || binary->kind == BINARY_MARKER)
		return xstrdup(generated ? generated : binary->path);
	uint64_t start = place->address;
	if (binary->kind == BINARY_ELF && binary_is_intact(binary))
		rulebook_function_start(binary_rules(binary), place->address, &start);
	uint64_t file_offset = start + binary->bias - binary->start + binary->file_offset;
	return xasprintf("%s+0x%" PRIx64, text_base_name(binary->path), file_offset);
}

static void add_frame(struct export *export, const struct place *place,
		      const struct source_name *name)
{
	const struct exported_binary *binary = export_binary(export, place->binary);
	AUTO_FREE char *made_up = name->function ? NULL : make_up_name(binary, place);
	struct function function = { made_up ? made_up : name->function, name->linkage_name,
				     name->file, name->start_line };
	if (has_parameters(name) && use_of(export, name)->is_overloaded)
		function.name = name->signature;
	struct location location = { place_address(place) + place->binary->bias, binary->mapping,
				     profile_add_function(export->profile, &function), name->line };
	ARRAY_PUSH(export->locations, profile_add_location(export->profile, &location));
}

typedef ARRAY(uint32_t) location_list;

static void append(location_list *stack, const struct export *export, size_t first, size_t count)
{
	for (size_t i = first; i < first + count; i++)
		ARRAY_PUSH(*stack, export->locations.items[i]);
}

static void append_place(struct export *export, location_list *stack, struct place *place)
{
	struct exported_place *exported = collect_place(export, place);
	if (exported->count == 0) {
		exported->first = export->locations.count;
		ARRAY_FOREACH(name, place->names)
			add_frame(export, place, name);
		if (place->names.count == 0)
			add_frame(export, place, &(struct source_name){ 0 });
		exported->count = export->locations.count - exported->first;
	}
	append(stack, export, exported->first, exported->count);
}

/* `call` is NULL for a leaf. */
static void append_edge(struct export *export, location_list *stack, const struct call_link *call,
			struct place *caller)
{
	struct edge edge = { .site = call ? call->site : NULL,
			     .caller = caller,
			     .is_leaf = !call,
			     .is_inlined = call && call->is_inlined,
			     .is_import = call && place_is_import(call->function) };
	struct exported_edge *exported;
	// NOLINTNEXTLINE(clang-analyzer-core.Undefined*): the key has no padding.
	HASH_FIND(hh, export->edges, &edge, sizeof edge, exported);
	if (!exported) {
		call_frames frames = { 0 };
		if (call)
			call_frames_add_caller(&frames, call, caller);
		else
			call_frames_add_leaf(&frames, caller);
		exported = xcalloc(1, sizeof *exported);
		*exported = (struct exported_edge){ .edge = edge,
						    .first = export->locations.count,
						    .count = frames.count };
		ARRAY_FOREACH(frame, frames)
			add_frame(export, frame->place, &frame->name);
		free(frames.items);
		HASH_ADD(hh, export->edges, edge, sizeof edge, exported);
	}
	append(stack, export, exported->first, exported->count);
}

static bool is_excluded(struct export *export, const struct function_filter *filter,
			struct place *function)
{
	if (!filter || function->binary->kind == BINARY_MARKER)
		return false;
	struct exported_place *exported = collect_place(export, function);
	if (exported->judged_by != filter)
		exported->is_excluded = function_filter_excludes(filter, function);
	exported->judged_by = filter;
	return exported->is_excluded;
}

/* The sampler counts an excluded function until it has been named. Returns false if the innermost
 * is one, so that its time is its caller's and its calls are nobody's. */
static bool append_calls(struct export *export, location_list *stack, const struct row_key *key)
{
	struct call_link link, inner = { 0 };
	bool has_leaf = true;
	for (size_t index = 0; call_chain_next(key->stack, &index, &link);) {
		if (is_excluded(export, key->origin->filter, link.function)) {
			has_leaf &= inner.function != NULL;
			continue;
		}
		if (inner.function && call_link_was_abandoned(&link, &inner))
			continue;
		append_edge(export, stack, inner.function ? &inner : NULL, link.function);
		inner = link;
	}
	if (inner.function)
		append_edge(export, stack, &inner, NULL);
	return has_leaf;
}

static void export_row(struct export *export, const struct row *row)
{
	const struct row_key *key = &row->key;
	location_list stack = { 0 };
	int64_t samples = 0, calls = 0;
	if (key->origin->counts_calls) {
		calls = append_calls(export, &stack, key) ? row->count : 0;
	} else if (!stack_is_paused(key->stack)) {
		samples = row->count;
		for (size_t i = 0; i < key->stack->depth - (stack_labels(key->stack) != NULL); i++)
			append_place(export, &stack, key->stack->places[i]);
	}
	int64_t sampled[] = { samples, state_uses_cpu(key->state) ? row->time_ns : 0, row->time_ns,
			      calls },
		counted[] = { calls, row->time_ns };
	AUTO_FREE char *users_labels = xstrdup(key->origin->labels);
	labels list = row_labels(key, users_labels);
	if (stack.count)
		profile_add_sample(export->profile,
				   &(struct sample){ stack.items, list.items,
						     export->has_samples ? sampled : counted,
						     stack.count, list.count });
	free(stack.items);
	free(list.items);
}

/* Processes of both kinds may share a recording. */
static void add_types(struct export *export, const struct recording *recording)
{
	struct profile *profile = export->profile;
	export->has_calls = recording_has_comment(recording, "mode");
	export->has_samples = !export->has_calls;
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		*(row->key.origin->counts_calls ? &export->has_calls : &export->has_samples) = true;
	if (!export->has_samples) {
		profile_add_type(profile, "calls", "count");
		profile_add_type(profile, "wall", "nanoseconds");
		profile->default_type = 1;
		profile->period_type = profile->types.items[1];
		return;
	}
	profile_add_type(profile, "samples", "count");
	profile_add_type(profile, "cpu", "nanoseconds");
	profile_add_type(profile, "wall", "nanoseconds");
	if (export->has_calls)
		profile_add_type(profile, "calls", "count");
	profile->default_type = recording->has_wall ? 2 : 1;
	profile->period_type = profile->types.items[1];
	profile->period = recording->period_ns;
}

static struct profile *start_profile(const struct recording *recording)
{
	struct profile *profile = profile_create();
	profile->start_unix_ns = recording->start_unix_ns;
	profile->duration_ns = recording->end_ns - recording->start_ns;
	ARRAY_FOREACH(comment, recording->comments)
		profile_add_comment(profile, "%s", *comment);
	return profile;
}

struct profile *export_profile(const struct recording *recording)
{
	struct export export = { .profile = start_profile(recording) };
	add_types(&export, recording);
	if (recording->program)
		export_binary(&export, recording->program);
	/* Whether a name needs its parameters is known only once all have been seen. */
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		for (size_t i = 0; i < row->key.stack->depth; i++)
			collect_place(&export, row->key.stack->places[i]);
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		export_row(&export, row);
	if (call_counts_explain_lack(recording))
		profile_add_comment(export.profile, "warning=%s",
				    call_counts_explain_lack(recording));
	else if (!export.has_samples && export.profile->samples.count == 0)
		profile_add_comment(
			export.profile,
			"warning=--only and --except leave out every function that ran");

	for (const struct exported_binary *binary = export.binaries; binary;
	     binary = binary->hh.next)
		jit_map_free(binary->jit_map);
	HASH_FREE_ALL(export.binaries, free);
	HASH_FREE_ALL(export.places, free);
	HASH_FREE_ALL(export.edges, free);
	HASH_FREE_ALL(export.names, free);
	free(export.locations.items);
	return export.profile;
}
