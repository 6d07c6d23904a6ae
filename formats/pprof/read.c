/* A file is read twice: samples refer to tables that usually come after them. */
#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "formats/input/builder.h"
#include "formats/pprof/arena.h"
#include "formats/pprof/fields.h"
#include "formats/pprof/pprof.h"
#include "formats/pprof/tables.h"
#include "formats/pprof/timeline.h"
#include "formats/profile/tracks.h"

#include <endian.h>
#include <string.h>
#include <zlib.h>

enum { UNPACKED_TABLES_MIB = 1024 };

struct reader {
	struct arena arena;
	ARRAY(uint8_t) packed_tables;
	size_t entry_count, sample_bytes;
	struct pprof_tables tables;
	struct builder builder;

	bool has_timeline;
	struct timed_samples untimed; /* Since the last timeline. */
	ARRAY(uint8_t) chunks;
	struct error timeline_problem; /* Empty while there is none. */
};

static void reader_free(struct reader *reader)
{
	arena_free(&reader->arena);
	pprof_tables_free(&reader->tables);
	free(reader->packed_tables.items);
	builder_free(&reader->builder);
	free(reader->untimed.indices.items);
	free(reader->chunks.items);
}

static bool gather_table_entry(void *context, const struct pprof_field *field, struct error *err)
{
	struct reader *reader = context;
	if (field->number == PPROF_FIELD_SAMPLE) {
		reader->sample_bytes += field->payload.size;
		return builder_count_sample(&reader->builder, err);
	}
	reader->has_timeline |= field->number == PPROF_FIELD_TIMELINE;
	if (field->number == PPROF_FIELD_TIMELINE || field->number == PPROF_FIELD_OVERVIEW)
		return true;

	size_t old_size = reader->packed_tables.count, size = old_size + field->whole.size;
	if (++reader->entry_count > LIMIT_TABLE_ENTRIES || size > LIMIT_TABLES_MIB * MIB)
		return error_set(err, "its tables exceed the limit of %d entries or %d MiB",
				 LIMIT_TABLE_ENTRIES, LIMIT_TABLES_MIB);
	reader->packed_tables.items = array_make_room(reader->packed_tables.items,
						      &reader->packed_tables.capacity, size, 1);
	memcpy(reader->packed_tables.items + old_size, field->whole.data, field->whole.size);
	reader->packed_tables.count = size;
	return true;
}

static bool read_tables(struct reader *reader, struct error *err)
{
	const Pprof__Profile *file = pprof__profile__unpack(
		&reader->arena.allocator, reader->packed_tables.count, reader->packed_tables.items);
	if (!file && reader->arena.is_exhausted)
		return error_set(err, "its tables need more than the limit of %d MiB of memory",
				 UNPACKED_TABLES_MIB);
	if (!file)
		return error_set(err, "not a pprof profile, or a damaged one");
	return pprof_tables_read(&reader->tables, file, err);
}

static bool read_labels(struct reader *reader, const Pprof__Sample *entry, struct error *err)
{
	const struct pprof_tables *tables = &reader->tables;
	for (size_t i = 0; i < entry->n_labels; i++) {
		const Pprof__Label *from = entry->labels[i];
		struct label label = { .number = from->number };
		if (!pprof_tables_string(tables, from->key_at, &label.key, err) ||
		    !pprof_tables_string(tables, from->unit_at, &label.unit, err) ||
		    (from->text_at &&
		     !pprof_tables_string(tables, from->text_at, &label.text, err)))
			return false;
		if (label.text || label.number || *label.unit)
			ARRAY_PUSH(reader->builder.labels, label);
	}
	return true;
}

static const Pprof__Sample *unpack_sample(struct reader *reader, const struct pprof_field *field)
{
	arena_reset(&reader->arena);
	return pprof__sample__unpack(&reader->arena.allocator, field->payload.size,
				     field->payload.data);
}

static bool count_frames(void *context, const struct pprof_field *field, struct error *err)
{
	struct reader *reader = context;
	const Pprof__Sample *entry =
		field->number == PPROF_FIELD_SAMPLE ? unpack_sample(reader, field) : NULL;
	return !entry || builder_count_frames(&reader->builder,
					      pprof_tables_depth(&reader->tables, entry), err);
}

/* A pass of its own, before they fill the memory. Most files are too small to need it. */
static bool check_frame_count(struct reader *reader, struct bytes content, struct error *err)
{
	return reader->sample_bytes * pprof_tables_most_inlined(&reader->tables) <= LIMIT_FRAMES ||
	       pprof_visit_fields(content, count_frames, reader, err);
}

static void add_chunk(struct reader *reader, struct bytes chunk)
{
	size_t size = reader->chunks.count + chunk.size;
	if (size > LIMIT_TIMELINE_MIB * MIB)
		error_set(&reader->timeline_problem, "it is larger than the limit of %d MiB",
			  LIMIT_TIMELINE_MIB);
	if (reader->timeline_problem.message[0] || !chunk.size)
		return;
	reader->chunks.items =
		array_make_room(reader->chunks.items, &reader->chunks.capacity, size, 1);
	memcpy(reader->chunks.items + reader->chunks.count, chunk.data, chunk.size);
	reader->chunks.count = size;
}

static void read_chunks(struct reader *reader)
{
	uint32_t crc = 0;
	if (!reader->chunks.count || reader->timeline_problem.message[0])
		return;
	struct bytes message = { reader->chunks.items,
				 reader->chunks.count - MIN(reader->chunks.count, sizeof crc) };
	memcpy(&crc, message.data + message.size, reader->chunks.count - message.size);
	if (le32toh(crc) != crc32_z(0, message.data, message.size))
		error_set(&reader->timeline_problem, "it is damaged");
	else if (pprof_timeline_decode(message, &reader->untimed, reader->builder.profile,
				       &reader->timeline_problem))
		reader->chunks.count = reader->untimed.indices.count = reader->untimed.digest = 0;
}

/* Whatever is wrong with the timeline, the sums are still good. */
static void finish_timeline(struct reader *reader)
{
	struct profile *profile = reader->builder.profile;
	struct error *problem = &reader->timeline_problem;
	read_chunks(reader);
	if (reader->untimed.indices.count && !problem->message[0])
		error_set(problem, "another tool has changed the samples");
	if (problem->message[0]) {
		profile_drop_timeline(profile);
		profile_add_comment(profile, "warning=" WARNING_BAD_TIMELINE "%s",
				    problem->message);
	}
	profile_tidy_timeline(profile);
}

static bool read_sample(void *context, const struct pprof_field *field, struct error *err)
{
	struct reader *reader = context;
	if (field->number == PPROF_FIELD_TIMELINE)
		add_chunk(reader, field->payload);
	if (field->number != PPROF_FIELD_SAMPLE)
		return true;
	read_chunks(reader);
	const Pprof__Sample *entry = unpack_sample(reader, field);
	if (!entry)
		return error_set(err, "damaged: a sample cannot be decoded");
	size_t type_count = reader->builder.profile->types.count;
	if (entry->n_values != type_count)
		return error_set(err, "damaged: a sample has %zu values for %zu sample types",
				 entry->n_values, type_count);
	if (!pprof_tables_add_stack(&reader->tables, entry, &reader->builder, err) ||
	    !read_labels(reader, entry, err) ||
	    !builder_add_sample(&reader->builder, entry->values, err))
		return false;
	if (reader->has_timeline) {
		struct timed_samples *untimed = &reader->untimed;
		ARRAY_PUSH(untimed->indices, reader->builder.last_added);
		untimed->digest = timed_samples_digest(untimed->digest, entry->values, type_count);
	}
	return true;
}

bool pprof_decode(struct bytes content, struct profile **out, struct error *err)
{
	struct profile *profile = profile_create();
	AUTO(reader_free)
	struct reader reader = { .tables.profile = profile, .builder.profile = profile };
	arena_init(&reader.arena, UNPACKED_TABLES_MIB * MIB);

	if (!pprof_visit_fields(content, gather_table_entry, &reader, err) ||
	    !read_tables(&reader, err) || !check_frame_count(&reader, content, err) ||
	    !pprof_visit_fields(content, read_sample, &reader, err))
		return false;
	finish_timeline(&reader);
	*out = TAKE(reader.builder.profile);
	return true;
}
