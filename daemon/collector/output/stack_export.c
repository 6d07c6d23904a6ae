#include "daemon/collector/output/stack_export.h"

#include "common/cleanup.h"
#include "common/jit_runtimes.h"
#include "common/text.h"
#include "daemon/collector/aggregate/call_chain.h"
#include "daemon/collector/code/call_filter.h"
#include "daemon/collector/code/generated.h"

#include <inttypes.h>

struct exported_binary {
	const struct binary *binary;
	uint32_t mapping;
	UT_hash_handle hh;
};

struct exported_frame {
	struct frame *frame;
	size_t first, count; /* In `locations`, once a sample has needed it. */
	const struct function_filter *judged_by;
	bool is_excluded;
	UT_hash_handle hh;
};

/* The frames from one call's site out to its caller; without a call, that of a leaf. */
struct exported_edge {
	struct edge {
		struct frame *site, *caller;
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

struct stack_export {
	struct profile *profile;
	struct exported_binary *binaries;
	struct exported_frame *frames;
	struct exported_edge *edges;
	struct name_use *names;
	location_list locations;
};

static struct exported_binary *export_binary(struct stack_export *export, struct binary *binary)
{
	struct exported_binary *exported;
	HASH_FIND_PTR(export->binaries, &binary, exported);
	if (exported)
		return exported;
	exported = xcalloc(1, sizeof *exported);
	exported->binary = binary;
	exported->mapping = PROFILE_NO_MAPPING;
	if (!binary->is_generated)
		exported->mapping = profile_add_mapping(
			export->profile,
			&(struct mapping){ binary->start, binary->end, binary->file_offset,
					   binary->path, binary->build_id });
	else
		generated_read_on(binary);
	if (binary->jit_map)
		profile_add_comment(export->profile, COMMENT_JIT_NAMES "=yes");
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

static struct name_use *use_of(struct stack_export *export, const struct source_name *name)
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

static struct exported_frame *collect_frame(struct stack_export *export, struct frame *frame)
{
	struct exported_frame *exported;
	HASH_FIND_PTR(export->frames, &frame, exported);
	if (exported)
		return exported;
	exported = xcalloc(1, sizeof *exported);
	exported->frame = frame;
	HASH_ADD_PTR(export->frames, frame, exported);
	ARRAY_FOREACH(name, frame->names) {
		if (has_parameters(name)) {
			struct name_use *use = use_of(export, name);
			use->is_overloaded |= strcmp(use->signature, name->signature) != 0;
		}
	}
	return exported;
}

/* For a frame that has no function's name. */
static char *make_up_name(const struct frame *frame)
{
	struct binary *binary = frame->binary;
	uint64_t start = frame->address;
	if (!binary->is_generated && binary_is_intact(binary))
		rule_cache_function_start(binary_rules(binary), frame->address, &start);
	uint64_t file_offset = start + binary->bias - binary->start + binary->file_offset;
	return xasprintf("%s+0x%" PRIx64, text_base_name(binary->path), file_offset);
}

static void add_location(struct stack_export *export, const struct frame *frame,
			 const struct source_name *name)
{
	struct location location = { .mapping = PROFILE_NO_MAPPING };
	AUTO_FREE char *made_up = NULL;
	struct source_name late;
	if (frame->kind != FRAME_MARKER) {
		location.mapping = export_binary(export, frame->binary)->mapping;
		if (!name->function && generated_name_late(frame, &late))
			name = &late;
		else
			location.address = frame->address + frame->binary->bias;
		made_up = name->function ? NULL : make_up_name(frame);
	}
	location.line = name->line;
	struct function function = { made_up ?: name->function, name->linkage_name, name->file,
				     name->start_line };
	if (has_parameters(name) && use_of(export, name)->is_overloaded)
		function.name = name->signature;
	location.function = profile_add_function(export->profile, &function);
	ARRAY_PUSH(export->locations, profile_add_location(export->profile, &location));
}

static void append(location_list *stack, const struct stack_export *export, size_t first,
		   size_t count)
{
	for (size_t i = first; i < first + count; i++)
		ARRAY_PUSH(*stack, export->locations.items[i]);
}

static void append_frame(struct stack_export *export, location_list *stack, struct frame *frame)
{
	struct exported_frame *exported = collect_frame(export, frame);
	if (exported->count == 0) {
		exported->first = export->locations.count;
		ARRAY_FOREACH(name, frame->names)
			add_location(export, frame, name);
		if (frame->names.count == 0)
			add_location(export, frame, &(struct source_name){ 0 });
		exported->count = export->locations.count - exported->first;
	}
	append(stack, export, exported->first, exported->count);
}

/* `call` is NULL for a leaf. */
static void append_edge(struct stack_export *export, location_list *stack,
			const struct call_link *call, struct frame *caller)
{
	struct edge edge = { .site = call ? call->site : NULL,
			     .caller = caller,
			     .is_leaf = !call,
			     .is_inlined = call && call->is_inlined,
			     .is_import = call && call->function->kind == FRAME_IMPORT };
	struct exported_edge *exported;
	// NOLINTNEXTLINE(clang-analyzer-core.Undefined*): the key has no padding.
	HASH_FIND(hh, export->edges, &edge, sizeof edge, exported);
	if (!exported) {
		named_frames frames = { 0 };
		if (call)
			named_frames_add_caller(&frames, call, caller);
		else
			named_frames_add_leaf(&frames, caller);
		exported = xcalloc(1, sizeof *exported);
		*exported = (struct exported_edge){ .edge = edge,
						    .first = export->locations.count,
						    .count = frames.count };
		ARRAY_FOREACH(frame, frames)
			add_location(export, frame->frame, &frame->name);
		free(frames.items);
		HASH_ADD(hh, export->edges, edge, sizeof edge, exported);
	}
	append(stack, export, exported->first, exported->count);
}

static bool is_excluded(struct stack_export *export, const struct function_filter *filter,
			struct frame *function)
{
	if (!filter || function->kind == FRAME_MARKER)
		return false;
	struct exported_frame *exported = collect_frame(export, function);
	if (exported->judged_by != filter)
		exported->is_excluded = function_filter_excludes(filter, function);
	exported->judged_by = filter;
	return exported->is_excluded;
}

/* The sampler counts an excluded function until it has been named. */
bool stack_export_calls(struct stack_export *export, const struct row_key *key,
			location_list *stack)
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

void stack_export_sample(struct stack_export *export, const struct stack *sampled,
			 location_list *stack)
{
	for (size_t i = 0; i < sampled->depth; i++)
		append_frame(export, stack, sampled->frames[i]);
}

struct stack_export *stack_export_create(struct profile *profile, const struct recording *recording)
{
	struct stack_export *export = xcalloc(1, sizeof *export);
	export->profile = profile;
	if (recording->program)
		export_binary(export, recording->program);
	/* Whether a name needs its parameters is known only once all have been seen. */
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		for (size_t i = 0; i < row->key.stack->depth; i++)
			collect_frame(export, row->key.stack->frames[i]);
	return export;
}

void stack_export_free(struct stack_export *export)
{
	HASH_FREE_ALL(export->binaries, free);
	HASH_FREE_ALL(export->frames, free);
	HASH_FREE_ALL(export->edges, free);
	HASH_FREE_ALL(export->names, free);
	free(export->locations.items);
	free(export);
}
