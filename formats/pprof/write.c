/* Protobuf messages that follow each other read as one, so each entry is packed as a Profile of
 * its own and no second copy of the whole profile is ever built. */
#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/input/gzip.h"
#include "formats/pprof/overview.h"
#include "formats/pprof/pprof.h"
#include "formats/pprof/pprof.pb-c.h"
#include "formats/pprof/timeline.h"
#include "formats/profile/limits.h"

#include <endian.h>
#include <string.h>
#include <zlib.h>

struct writer {
	ProtobufCBuffer sink; /* First, so that append() finds the rest. */
	struct gzip_writer *gzip;
	struct pprof_extent before; /* Ids and numbers go on from these. */
	struct key_set string_numbers;
	ARRAY(ProtobufCBinaryData) strings;
};

static void append(ProtobufCBuffer *sink, size_t size, const uint8_t *bytes)
{
	gzip_write(((struct writer *)sink)->gzip, bytes, size);
}

static int64_t string_at(struct writer *writer, const char *text)
{
	if (!text || (!*text && writer->before.strings))
		return 0;
	size_t length = strlen(text);
	struct key key = key_set_add(&writer->string_numbers, text, length);
	if (key.is_new)
		ARRAY_PUSH(writer->strings, (ProtobufCBinaryData){ length, (uint8_t *)text });
	return (int64_t)(writer->before.strings + key.number);
}

/* Writes a Profile that holds just `entry`, in its repeated field `list`. */
#define WRITE_ENTRY(writer, list, entry)                                \
	do {                                                            \
		__typeof__(entry) *pointer = &(entry);                  \
		Pprof__Profile part = PPROF__PROFILE__INIT;             \
		part.n_##list = 1;                                      \
		part.list = &pointer;                                   \
		pprof__profile__pack_to_buffer(&part, &(writer)->sink); \
	} while (0)

static Pprof__ValueType encode_type(struct writer *writer, const struct value_type *type)
{
	Pprof__ValueType entry = PPROF__VALUE_TYPE__INIT;
	entry.name_at = string_at(writer, type->name);
	entry.unit_at = string_at(writer, type->unit);
	return entry;
}

static Pprof__Label encode_label(struct writer *writer, const struct label *label)
{
	Pprof__Label entry = PPROF__LABEL__INIT;
	entry.key_at = string_at(writer, label->key);
	if (label->text) {
		entry.text_at = string_at(writer, label->text);
		return entry;
	}
	entry.number = label->number;
	entry.unit_at = string_at(writer, label->unit);
	/* A 0 without a unit would vanish. Readers take the key for a missing unit anyway. */
	if (!entry.number && !entry.unit_at)
		entry.unit_at = entry.key_at;
	return entry;
}

static void write_sample(struct writer *writer, const struct sample *sample, size_t type_count)
{
	AUTO_FREE uint64_t *ids = xcalloc(sample->depth, sizeof *ids);
	AUTO_FREE Pprof__Label *labels = xcalloc(sample->label_count, sizeof *labels);
	AUTO_FREE Pprof__Label **label_pointers =
		xcalloc(sample->label_count, sizeof *label_pointers);
	for (uint32_t i = 0; i < sample->depth; i++)
		ids[i] = writer->before.locations + sample->stack[i] + 1;
	for (uint32_t i = 0; i < sample->label_count; i++) {
		labels[i] = encode_label(writer, &sample->labels[i]);
		label_pointers[i] = &labels[i];
	}

	Pprof__Sample entry = PPROF__SAMPLE__INIT;
	entry.n_location_ids = sample->depth;
	entry.location_ids = ids;
	entry.n_values = type_count;
	entry.values = sample->values;
	entry.n_labels = sample->label_count;
	entry.labels = label_pointers;
	WRITE_ENTRY(writer, samples, entry);
}

static void write_mapping(struct writer *writer, const struct mapping *mapping, uint64_t id)
{
	Pprof__Mapping entry = PPROF__MAPPING__INIT;
	entry.id = id;
	entry.start = mapping->start;
	entry.limit = mapping->limit;
	entry.file_offset = mapping->file_offset;
	entry.path_at = string_at(writer, mapping->path);
	entry.build_id_at = string_at(writer, mapping->build_id);
	/* Without these, pprof looks for the binary and replaces our names. */
	entry.has_functions = entry.has_files = entry.has_lines = entry.has_inlined_calls = true;
	WRITE_ENTRY(writer, mappings, entry);
}

/* Exactly one Line each: speedscope shows only the last of several, and drops a frame with none. */
static void write_location(struct writer *writer, const struct location *location, uint64_t id)
{
	Pprof__Line line = PPROF__LINE__INIT, *line_pointer = &line;
	line.function_id = writer->before.functions + location->function + 1;
	line.number = location->line;

	Pprof__Location entry = PPROF__LOCATION__INIT;
	entry.id = id;
	entry.mapping_id = location->mapping == PROFILE_NO_MAPPING
				   ? 0
				   : writer->before.mappings + location->mapping + 1;
	entry.address = location->address;
	entry.n_lines = 1;
	entry.lines = &line_pointer;
	WRITE_ENTRY(writer, locations, entry);
}

static void write_function(struct writer *writer, const struct function *function, uint64_t id)
{
	Pprof__Function entry = PPROF__FUNCTION__INIT;
	entry.id = id;
	entry.name_at =
		string_at(writer, *function->name ? function->name : function->linkage_name);
	entry.linkage_name_at = string_at(writer, function->linkage_name);
	/* Where the two are equal, pprof cuts everything in <> and () out of the name. */
	if (entry.linkage_name_at == entry.name_at)
		entry.linkage_name_at = 0;
	entry.file_at = string_at(writer, function->file);
	entry.start_line = function->start_line;
	WRITE_ENTRY(writer, functions, entry);
}

static void write_overview(struct writer *writer, const struct profile *profile)
{
	struct overview overview = overview_of(profile);
	struct bytes field = overview_encode(&overview);
	gzip_write(writer->gzip, field.data, field.size);
	free(field.data);
}

/* In chunks, as readers have a limit for one field. */
static void write_timeline(struct writer *writer, const struct profile *profile)
{
	struct bytes packed = pprof_timeline_encode(profile);
	uint32_t crc = htole32(crc32_z(0, packed.data, packed.size));
	AUTO_FREE uint8_t *data = xreallocarray(packed.data, packed.size + sizeof crc, 1);
	size_t size = (uint8_t *)mempcpy(data + packed.size, &crc, sizeof crc) - data;
	for (size_t at = 0; at < size; at += MIB) {
		Pprof__Additions part = PPROF__ADDITIONS__INIT;
		part.n_timeline_chunks = 1;
		part.timeline_chunks = &(ProtobufCBinaryData){ MIN(size - at, MIB), data + at };
		pprof__additions__pack_to_buffer(&part, &writer->sink);
	}
}

/* Comes last, when every string has its number. */
static void write_strings_and_facts(struct writer *writer, const struct profile *profile)
{
	Pprof__Profile part = PPROF__PROFILE__INIT;
	if (!writer->before.strings) /* pprof refuses a second. */
		part.start_unix_ns = profile->start_unix_ns;
	part.duration_ns = profile->duration_ns;
	part.period = profile->period;
	Pprof__ValueType period_type = encode_type(writer, &profile->period_type);
	if (period_type.name_at)
		part.period_type = &period_type;
	if (profile->default_type < profile->types.count)
		part.default_type_at =
			string_at(writer, profile->types.items[profile->default_type].name);

	AUTO_FREE int64_t *comments = xcalloc(profile->comments.count, sizeof *comments);
	for (size_t i = 0; i < profile->comments.count; i++)
		comments[i] = string_at(writer, profile->comments.items[i]);
	part.n_comments_at = profile->comments.count;
	part.comments_at = comments;
	part.n_strings = writer->strings.count;
	part.strings = writer->strings.items;
	pprof__profile__pack_to_buffer(&part, &writer->sink);
}

struct bytes pprof_encode_part(const struct profile *profile, struct pprof_extent *extent)
{
	struct writer writer = { .sink = { append },
				 .gzip = gzip_writer_create(),
				 .before = *extent };
	string_at(&writer, ""); /* String 0 must be the empty one. */
	if (profile->timeline && !extent->strings)
		write_overview(&writer, profile);

	for (size_t i = extent->types; i < profile->types.count; i++) {
		Pprof__ValueType entry = encode_type(&writer, &profile->types.items[i]);
		WRITE_ENTRY(&writer, types, entry);
	}
	for (size_t i = 0; i < profile->samples.count; i++)
		write_sample(&writer, &profile->samples.items[i], profile->types.count);
	for (size_t i = 0; i < profile->mappings.count; i++)
		write_mapping(&writer, &profile->mappings.items[i], extent->mappings + i + 1);
	for (size_t i = 0; i < profile->locations.count; i++)
		write_location(&writer, &profile->locations.items[i], extent->locations + i + 1);
	for (size_t i = 0; i < profile->functions.count; i++)
		write_function(&writer, &profile->functions.items[i], extent->functions + i + 1);
	write_strings_and_facts(&writer, profile);
	if (profile->timeline && (profile->samples.count || !extent->strings))
		write_timeline(&writer, profile);

	extent->strings += writer.strings.count;
	extent->mappings += profile->mappings.count;
	extent->locations += profile->locations.count;
	extent->functions += profile->functions.count;
	extent->types = profile->types.count;
	key_set_free(&writer.string_numbers);
	free(writer.strings.items);
	return gzip_writer_finish(writer.gzip);
}

struct bytes pprof_encode(const struct profile *profile)
{
	return pprof_encode_part(profile, &(struct pprof_extent){ 0 });
}
