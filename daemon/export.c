#include "daemon/export.h"

#include "common/cleanup.h"
#include "common/text.h"
#include "daemon/state.h"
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
	struct name_use *names;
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
	struct location location = { place->address + place->binary->bias, binary->mapping,
				     profile_add_function(export->profile, &function), name->line };
	ARRAY_PUSH(export->locations, profile_add_location(export->profile, &location));
}

static void export_place(struct export *export, struct exported_place *exported)
{
	exported->first = export->locations.count;
	ARRAY_FOREACH(name, exported->place->names)
		add_frame(export, exported->place, name);
	if (exported->place->names.count == 0)
		add_frame(export, exported->place, &(struct source_name){ 0 });
	exported->count = export->locations.count - exported->first;
}

typedef ARRAY(struct label) labels;

static void add_label(labels *list, struct label label)
{
	ARRAY_FOREACH(earlier, *list)
		if (strcmp(earlier->key, label.key) == 0)
			return;
	ARRAY_PUSH(*list, label);
}

/* Cuts up `text`, which the labels then point into. */
static void add_users_labels(labels *list, char *text)
{
	for (char *value; (value = strsep(&text, ","));) {
		const char *key = strsep(&value, "=");
		if (*key && value && *value && strncmp(key, "pprof::", strlen("pprof::")) != 0)
			add_label(list, (struct label){ .key = key, .text = value });
	}
}

static void export_row(struct export *export, const struct row *row)
{
	const struct row_key *key = &row->key;
	ARRAY(uint32_t) stack = { 0 };
	for (size_t i = 0; i < key->stack->depth; i++) {
		const struct exported_place *place = collect_place(export, key->stack->places[i]);
		for (size_t j = 0; j < place->count; j++)
			ARRAY_PUSH(stack, export->locations.items[place->first + j]);
	}

	labels list = { 0 };
	add_label(&list, (struct label){ .key = "pid", .number = key->origin->pid });
	add_label(&list, (struct label){ .key = "tid", .number = key->tid });
	add_label(&list, (struct label){ .key = "process", .text = key->origin->program });
	add_label(&list,
		  (struct label){ .key = "thread",
				  .text = key->thread[0] ? key->thread : key->origin->program });
	add_label(&list, (struct label){ .key = "state", .text = state_name(key->state) });
	if (state_kernel_work(key->state))
		add_label(&list,
			  (struct label){ .key = "kernel", .text = state_kernel_work(key->state) });
	AUTO_FREE char *users_labels = xstrdup(key->origin->labels);
	add_users_labels(&list, users_labels);

	int64_t values[] = { row->count, state_uses_cpu(key->state) ? row->time_ns : 0,
			     row->time_ns };
	profile_add_sample(export->profile, &(struct sample){ stack.items, list.items, values,
							      stack.count, list.count });
	free(stack.items);
	free(list.items);
}

static struct profile *start_profile(const struct recording *recording)
{
	struct profile *profile = profile_create();
	profile_add_type(profile, "samples", "count");
	profile_add_type(profile, "cpu", "nanoseconds");
	profile_add_type(profile, "wall", "nanoseconds");
	profile->default_type = recording->has_wall ? 2 : 1;
	profile->period_type = profile->types.items[1];
	profile->period = recording->period_ns;
	profile->start_unix_ns = recording->start_unix_ns;
	profile->duration_ns = recording->end_ns - recording->start_ns;
	ARRAY_FOREACH(comment, recording->comments)
		profile_add_comment(profile, "%s", *comment);
	return profile;
}

struct profile *export_profile(const struct recording *recording)
{
	struct export export = { .profile = start_profile(recording) };
	if (recording->program)
		export_binary(&export, recording->program);
	/* Whether a name needs its parameters is known only once all have been seen. */
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		for (size_t i = 0; i < row->key.stack->depth; i++)
			collect_place(&export, row->key.stack->places[i]);
	for (struct exported_place *place = export.places; place; place = place->hh.next)
		export_place(&export, place);
	for (const struct row *row = recording->rows; row; row = row->hh.next)
		export_row(&export, row);

	for (const struct exported_binary *binary = export.binaries; binary;
	     binary = binary->hh.next)
		jit_map_free(binary->jit_map);
	HASH_FREE_ALL(export.binaries, free);
	HASH_FREE_ALL(export.places, free);
	HASH_FREE_ALL(export.names, free);
	free(export.locations.items);
	return export.profile;
}
