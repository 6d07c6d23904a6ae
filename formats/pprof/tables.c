#include "formats/pprof/tables.h"

#include "common/cleanup.h"
#include "formats/profile/address.h"
#include "formats/profile/limits.h"

#include <inttypes.h>

static inline bool find_id(const struct id_table *table, uint64_t id, uint32_t *position)
{
	if (id >= 1 && id <= table->dense_count) {
		*position = id - 1;
		return true;
	}
	if (!key_set_find(&table->others, &id, sizeof id, position))
		return false;
	*position += table->dense_count;
	return true;
}

static bool add_id(struct id_table *table, uint64_t id, const char *kind, struct error *err)
{
	uint32_t position;
	if (id == 0)
		return error_set(err, "damaged: a %s has no id", kind);
	if (find_id(table, id, &position))
		return error_set(err, "damaged: two %ss have the id %" PRIu64, kind, id);
	if (!table->others.count && id == table->dense_count + 1)
		table->dense_count++;
	else
		key_set_add(&table->others, &id, sizeof id);
	return true;
}

bool pprof_tables_string(const struct pprof_tables *tables, int64_t at, const char **text,
			 struct error *err)
{
	if ((uint64_t)at >= tables->strings.count)
		return error_set(err, "damaged: string %" PRId64 " is used but missing", at);
	*text = tables->strings.items[at];
	return true;
}

static size_t frames_at(const struct pprof_tables *tables, size_t position)
{
	const uint32_t *ends = tables->frame_ends.items;
	return ends[position] - (position ? ends[position - 1] : 0);
}

size_t pprof_tables_depth(const struct pprof_tables *tables, const Pprof__Sample *entry)
{
	size_t depth = 0;
	uint32_t position;
	for (size_t i = 0; i < entry->n_location_ids; i++)
		if (find_id(&tables->location_ids, entry->location_ids[i], &position))
			depth += frames_at(tables, position);
	return depth;
}

size_t pprof_tables_most_inlined(const struct pprof_tables *tables)
{
	size_t most = 0;
	for (size_t position = 0; position < tables->frame_ends.count; position++)
		most = MAX(most, frames_at(tables, position));
	return most;
}

bool pprof_tables_add_stack(const struct pprof_tables *tables, const Pprof__Sample *entry,
			    struct builder *builder, struct error *err)
{
	const uint32_t *ends = tables->frame_ends.items;
	for (size_t i = 0; i < entry->n_location_ids; i++) {
		uint32_t position;
		if (!find_id(&tables->location_ids, entry->location_ids[i], &position))
			return error_set(err, "damaged: location %" PRIu64 " is used but missing",
					 entry->location_ids[i]);
		for (uint32_t at = position ? ends[position - 1] : 0; at < ends[position]; at++)
			if (!builder_add_frame(builder, tables->frames.items[at], err))
				return false;
	}
	return true;
}

static bool read_strings(struct pprof_tables *tables, const Pprof__Profile *file, struct error *err)
{
	if (file->n_strings == 0)
		return error_set(
			err, "no string table: the file is cut short, or is not a pprof profile");
	if (file->strings[0].len != 0)
		return error_set(err, "damaged: string 0 is not empty");
	for (size_t i = 0; i < file->n_strings; i++) {
		const ProtobufCBinaryData *bytes = &file->strings[i];
		AUTO_FREE char *text =
			bytes->len ? xstrndup((char *)bytes->data, bytes->len) : NULL;
		ARRAY_PUSH(tables->strings, profile_string(tables->profile, text));
	}
	return true;
}

static bool read_type(const struct pprof_tables *tables, const Pprof__ValueType *entry,
		      struct value_type *type, struct error *err)
{
	return pprof_tables_string(tables, entry->name_at, &type->name, err) &&
	       pprof_tables_string(tables, entry->unit_at, &type->unit, err);
}

static bool read_types(struct pprof_tables *tables, const Pprof__Profile *file, struct error *err)
{
	struct profile *profile = tables->profile;
	if (file->n_types == 0)
		return error_set(err, "no sample types: not a pprof profile, or a damaged one");
	if (file->n_types > LIMIT_TYPES)
		return error_set(err, "more than the limit of %d sample types", LIMIT_TYPES);
	for (size_t i = 0; i < file->n_types; i++) {
		struct value_type type = { 0 };
		if (!read_type(tables, file->types[i], &type, err))
			return false;
		profile_add_type(profile, type.name, type.unit);
	}

	const char *name = "";
	if (!pprof_tables_string(tables, file->default_type_at, &name, err))
		return false;
	if (!*name || !profile_find_type(profile, name, &profile->default_type))
		profile->default_type = file->n_types - 1;
	return !file->period_type ||
	       read_type(tables, file->period_type, &profile->period_type, err);
}

static bool read_facts(struct pprof_tables *tables, const Pprof__Profile *file, struct error *err)
{
	struct profile *profile = tables->profile;
	profile->period = file->period;
	profile->start_unix_ns = file->start_unix_ns;
	profile->duration_ns = MAX(file->duration_ns, 0);

	AUTO_FREE bool *is_added = xcalloc(file->n_strings, sizeof *is_added);
	for (size_t i = 0; i < file->n_comments_at; i++) {
		const char *comment = "";
		if (!pprof_tables_string(tables, file->comments_at[i], &comment, err))
			return false;
		if (!is_added[file->comments_at[i]])
			profile_add_comment(profile, "%s", comment);
		is_added[file->comments_at[i]] = true;
	}
	return true;
}

static bool read_mapping(struct pprof_tables *tables, const Pprof__Mapping *entry,
			 struct error *err)
{
	struct mapping mapping = { .start = entry->start,
				   .limit = entry->limit,
				   .file_offset = entry->file_offset };
	if (!add_id(&tables->mapping_ids, entry->id, "mapping", err) ||
	    !pprof_tables_string(tables, entry->path_at, &mapping.path, err) ||
	    !pprof_tables_string(tables, entry->build_id_at, &mapping.build_id, err))
		return false;
	ARRAY_PUSH(tables->mappings, profile_add_mapping(tables->profile, &mapping));
	return true;
}

/* Stands for a function that has no name of either kind. */
#define NAMELESS UINT32_MAX

static bool read_function(struct pprof_tables *tables, const Pprof__Function *entry,
			  struct error *err)
{
	struct function function = { .name = "",
				     .linkage_name = "",
				     .start_line = entry->start_line };
	if (!add_id(&tables->function_ids, entry->id, "function", err) ||
	    !pprof_tables_string(tables, entry->name_at, &function.name, err) ||
	    !pprof_tables_string(tables, entry->linkage_name_at, &function.linkage_name, err) ||
	    !pprof_tables_string(tables, entry->file_at, &function.file, err))
		return false;
	if (!*function.name)
		function.name = function.linkage_name;
	ARRAY_PUSH(tables->functions,
		   *function.name ? profile_add_function(tables->profile, &function) : NAMELESS);
	return true;
}

static void add_frame(struct pprof_tables *tables, struct location location)
{
	if (location.function == NAMELESS)
		location.function = profile_add_address_function(tables->profile, &location);
	ARRAY_PUSH(tables->frames, profile_add_location(tables->profile, &location));
}

static bool read_location(struct pprof_tables *tables, const Pprof__Location *entry,
			  struct error *err)
{
	if (!add_id(&tables->location_ids, entry->id, "location", err))
		return false;
	struct location location = { entry->address, PROFILE_NO_MAPPING, NAMELESS, 0 };
	uint32_t position;
	if (find_id(&tables->mapping_ids, entry->mapping_id,
		    &position)) /* pprof forgives a miss. */
		location.mapping = tables->mappings.items[position];

	if (entry->n_lines == 0)
		add_frame(tables, location);
	for (size_t i = 0; i < entry->n_lines; i++) {
		const Pprof__Line *line = entry->lines[i];
		if (!find_id(&tables->function_ids, line->function_id, &position))
			return error_set(err, "damaged: function %" PRIu64 " is used but missing",
					 line->function_id);
		location.function = tables->functions.items[position];
		location.line = MAX(line->number, 0);
		add_frame(tables, location);
	}
	ARRAY_PUSH(tables->frame_ends, tables->frames.count);
	return true;
}

bool pprof_tables_read(struct pprof_tables *tables, const Pprof__Profile *file, struct error *err)
{
	bool ok = read_strings(tables, file, err) && read_types(tables, file, err) &&
		  read_facts(tables, file, err);
	for (size_t i = 0; ok && i < file->n_mappings; i++)
		ok = read_mapping(tables, file->mappings[i], err);
	for (size_t i = 0; ok && i < file->n_functions; i++)
		ok = read_function(tables, file->functions[i], err);
	for (size_t i = 0; ok && i < file->n_locations; i++)
		ok = read_location(tables, file->locations[i], err);
	return ok;
}

void pprof_tables_free(struct pprof_tables *tables)
{
	key_set_free(&tables->mapping_ids.others);
	key_set_free(&tables->function_ids.others);
	key_set_free(&tables->location_ids.others);
	free(tables->strings.items);
	free(tables->mappings.items);
	free(tables->functions.items);
	free(tables->frames.items);
	free(tables->frame_ends.items);
}
