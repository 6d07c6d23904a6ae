/* The file is made of its machine's words: a header `0 3 0 PERIOD 0`, records `COUNT DEPTH PC...`
 * and the end mark `0 1 0`. It is read twice, since the memory map comes last. */
#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/text.h"
#include "formats/input/builder.h"
#include "formats/input/lines.h"
#include "formats/other/gperftools.h"
#include "formats/other/memory_map.h"

#include <string.h>

enum { HEADER_WORDS = 5, HEADER_VERSION_AT = 2, HEADER_PERIOD_AT = 3, RECORD_HEAD_WORDS = 2 };

struct word_format {
	size_t size;
	bool is_big_endian;
};

struct record {
	uint64_t count, depth;
	const uint8_t *addresses;
};

struct reader {
	struct builder builder;
	struct memory_map map;
	struct word_format words;
	struct key_set addresses; /* Each one's number is that of its location. */
	uint64_t common_caller;	  /* The second frame of every record; 0 if they differ. */
	bool has_signal_frame;
};

static void reader_free(struct reader *reader)
{
	builder_free(&reader->builder);
	memory_map_free(&reader->map);
	key_set_free(&reader->addresses);
}

static uint64_t word_at(struct word_format format, const uint8_t *words, size_t index)
{
	const uint8_t *bytes = words + index * format.size;
	uint64_t word = 0;
	for (size_t i = 0; i < format.size; i++)
		word = word << 8 | bytes[format.is_big_endian ? i : format.size - 1 - i];
	return word;
}

static bool find_word_format(struct bytes head, struct word_format *found)
{
	static const struct word_format formats[] = {
		{ 8, false }, { 4, false }, { 8, true }, { 4, true }
	};
	for (size_t i = 0; i < COUNT_OF(formats) && head.size >= GPERFTOOLS_HEAD_SIZE; i++) {
		*found = formats[i];
		if (word_at(*found, head.data, 0) == 0 &&
		    word_at(*found, head.data, 1) == HEADER_WORDS - RECORD_HEAD_WORDS)
			return true;
	}
	return false;
}

bool gperftools_cpu_recognises(struct bytes head)
{
	struct word_format format;
	return find_word_format(head, &format);
}

static bool take_words(struct gzip_reader *source, struct word_format format, size_t count,
		       const uint8_t **words, struct error *err)
{
	struct bytes view;
	if (!gzip_peek(source, count * format.size, &view, err))
		return false;
	*words = view.data;
	if (view.size < count * format.size)
		return error_set(err, "the file is cut short: this gperftools profile has no end "
				      "mark, as when its program was killed");
	gzip_consume(source, count * format.size);
	return true;
}

static bool read_header(struct reader *reader, struct gzip_reader *source, struct error *err)
{
	struct bytes head;
	const uint8_t *words;
	if (!gzip_peek(source, GPERFTOOLS_HEAD_SIZE, &head, err))
		return false;
	if (!find_word_format(head, &reader->words))
		return error_set(err, "not a gperftools profile");
	if (!take_words(source, reader->words, HEADER_WORDS, &words, err))
		return false;
	uint64_t period_us = word_at(reader->words, words, HEADER_PERIOD_AT);
	if (word_at(reader->words, words, HEADER_VERSION_AT) != 0 || period_us == 0 ||
	    period_us > INT32_MAX)
		return error_set(err, "damaged: not the header of a gperftools CPU profile");
	reader->builder.profile->period = (int64_t)period_us * MICROSECOND_NS;
	return true;
}

typedef bool record_visitor(struct reader *reader, const struct record *record, struct error *err);

static bool visit_records(struct reader *reader, struct gzip_reader *source, record_visitor *visit,
			  struct error *err)
{
	struct word_format format = reader->words;
	for (const uint8_t *head; take_words(source, format, RECORD_HEAD_WORDS, &head, err);) {
		struct record record = { word_at(format, head, 0), word_at(format, head, 1), NULL };
		if (record.depth > LIMIT_DEPTH)
			return builder_refuse_depth(err);
		if (!take_words(source, format, record.depth, &record.addresses, err))
			return false;
		if (record.count == 0)
			return (record.depth == 1 && word_at(format, record.addresses, 0) == 0) ||
			       error_set(err, "damaged: a record has a count of 0");
		if (!visit(reader, &record, err))
			return false;
	}
	return false;
}

static bool prescan_record(struct reader *reader, const struct record *record, struct error *err)
{
	uint64_t caller = record->depth > 1 ? word_at(reader->words, record->addresses, 1) : 0;
	bool is_common = reader->builder.sample_count == 0 || caller == reader->common_caller;
	reader->common_caller = is_common ? caller : 0;
	return builder_count_sample(&reader->builder, err);
}

/* Old versions left libc's signal trampoline, which is aligned, in every stack. A common caller
 * elsewhere is real: it is what a small program looks like. */
static bool is_signal_frame(const struct memory_map *map, uint64_t address)
{
	enum { TRAMPOLINE_ALIGNMENT = 16 };
	const struct code_range *range = memory_map_find(map, address);
	const char *name = range ? text_base_name(range->mapping.path) : "";
	return address % TRAMPOLINE_ALIGNMENT == 0 &&
	       (text_starts_with(name, "libpthread") || text_starts_with(name, "libc.") ||
		text_starts_with(name, "libc-"));
}

static bool read_record(struct reader *reader, const struct record *record, struct error *err)
{
	size_t first_caller = 1 + reader->has_signal_frame;
	/* A walk from within the handler meets the interrupted address once more. */
	if (first_caller < record->depth &&
	    word_at(reader->words, record->addresses, first_caller) ==
		    word_at(reader->words, record->addresses, 0))
		first_caller++;
	for (size_t i = 0; i < record->depth; i = i ? i + 1 : first_caller) {
		/* A return address may already belong to the line after the call. */
		uint64_t address = word_at(reader->words, record->addresses, i) - (i > 0);
		struct key key = key_set_add(&reader->addresses, &address, sizeof address);
		if (key.is_new)
			memory_map_add_location(&reader->map, address);
		if (!builder_add_frame(&reader->builder, key.number, err))
			return false;
	}
	int64_t values[] = { (int64_t)record->count, 0 };
	if (__builtin_mul_overflow(record->count, reader->builder.profile->period, &values[1]))
		return builder_refuse_sum(err);
	return builder_add_sample(&reader->builder, values, err);
}

static bool read_map_line(void *context, struct line *line, struct error *err)
{
	memory_map_add_line(context, line->text);
	return line->is_ended || error_set(err, "the file is cut short");
}

bool gperftools_cpu_decode(struct bytes content, struct profile **out, struct error *err)
{
	struct profile *profile = profile_create();
	AUTO(reader_free)
	struct reader reader = { .builder.profile = profile, .map.profile = profile };
	profile_add_type(profile, "samples", "count");
	profile_add_type(profile, "cpu", "nanoseconds");
	profile->default_type = 1;
	profile->period_type = profile->types.items[1];

	AUTO(gzip_reader_release) struct gzip_reader *first = gzip_reader_create(content);
	if (!read_header(&reader, first, err) ||
	    !visit_records(&reader, first, prescan_record, err))
		return false;
	if (!lines_visit_rest(first, read_map_line, &reader.map, err))
		return error_prefix(err, "in the memory map");
	memory_map_finish(&reader.map);
	reader.has_signal_frame = is_signal_frame(&reader.map, reader.common_caller);

	AUTO(gzip_reader_release) struct gzip_reader *second = gzip_reader_create(content);
	if (!read_header(&reader, second, err) || !visit_records(&reader, second, read_record, err))
		return false;
	*out = TAKE(reader.builder.profile);
	return true;
}
