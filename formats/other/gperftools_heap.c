/* Each line is `OBJECTS: BYTES [OBJECTS: BYTES] @ ADDRESS...`: what is in use, and then all that
 * was ever allocated. The file is read twice, since the memory map comes last. */
#include "common/cleanup.h"
#include "common/text.h"
#include "formats/input/builder.h"
#include "formats/input/lines.h"
#include "formats/other/gperftools.h"
#include "formats/other/memory_map.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define HEADER_START "heap profile:"

enum { ALLOC_OBJECTS, ALLOC_SPACE, INUSE_OBJECTS, INUSE_SPACE, TYPE_COUNT };

struct reader {
	struct builder builder;
	struct memory_map map;
	bool is_in_map;
};

static void reader_free(struct reader *reader)
{
	builder_free(&reader->builder);
	memory_map_free(&reader->map);
}

bool gperftools_heap_recognises(const char *first_line)
{
	return text_starts_with(first_line + strspn(first_line, BLANKS), HEADER_START);
}

/* The mean number of bytes between samples, or 0 if every allocation was recorded. */
static int64_t sampling_period(const char *header)
{
	const char *slash = strrchr(header, '/');
	int64_t period = slash ? MAX(strtoll(slash + 1, NULL, 10), 0) : 0;
	return strstr(header, "@ heap/") ? period / 2 : period;
}

static bool starts_map(const char *text)
{
	return strstr(text, "MAPPED_LIBRARIES:") || strstr(text, "--- Memory map: ---");
}

static bool prescan_line(void *context, struct line *line, struct error *err)
{
	struct reader *reader = context;
	if (gperftools_heap_recognises(line->text))
		reader->builder.profile->period = sampling_period(line->text);
	else if (starts_map(line->text))
		reader->is_in_map = true;
	else if (reader->is_in_map)
		memory_map_add_line(&reader->map, line->text);
	else
		return builder_count_sample(&reader->builder, err);
	return true;
}

/* An object of some size is sampled with a chance that rises with that size. */
static void scale_up(int64_t *objects, int64_t *bytes, int64_t period)
{
	if (period <= 1 || *objects <= 0 || *bytes <= 0)
		return;
	double scale = -1 / expm1(-(double)*bytes / (double)*objects / (double)period);
	const double largest = 0x1p62;
	*objects = (int64_t)fmin((double)*objects * scale, largest);
	*bytes = (int64_t)fmin((double)*bytes * scale, largest);
}

static bool read_line(void *context, struct line *line, struct error *err)
{
	static const char expected[] = "a record of a heap profile";
	struct reader *reader = context;
	reader->is_in_map |= starts_map(line->text);
	if (reader->is_in_map || gperftools_heap_recognises(line->text) || is_comment(line->text))
		return true;
	int64_t values[TYPE_COUNT];
	int stack_at = 0;
	sscanf(line->text, "%" SCNd64 ": %" SCNd64 " [ %" SCNd64 ": %" SCNd64 " ] @%n",
	       &values[INUSE_OBJECTS], &values[INUSE_SPACE], &values[ALLOC_OBJECTS],
	       &values[ALLOC_SPACE], &stack_at);
	if (!stack_at || !line->is_ended) /* A whole file has its memory map last. */
		return bad_line(line, expected, err);
	for (char *word = line->text + stack_at, *end; *word; word = end) {
		uint64_t return_address = strtoull(word, &end, 16);
		if (end == word)
			return bad_line(line, expected, err);
		if (!builder_add_frame(&reader->builder,
				       memory_map_add_location(&reader->map, return_address - 1),
				       err))
			return false;
	}
	int64_t period = reader->builder.profile->period;
	scale_up(&values[ALLOC_OBJECTS], &values[ALLOC_SPACE], period);
	scale_up(&values[INUSE_OBJECTS], &values[INUSE_SPACE], period);
	return builder_count_frames(&reader->builder, reader->builder.stack.count, err) &&
	       builder_add_sample(&reader->builder, values, err);
}

bool gperftools_heap_decode(struct bytes content, struct profile **out, struct error *err)
{
	struct profile *profile = profile_create();
	AUTO(reader_free)
	struct reader reader = { .builder.profile = profile, .map.profile = profile };
	profile_add_type(profile, "alloc_objects", "count");
	profile_add_type(profile, "alloc_space", "bytes");
	profile_add_type(profile, "inuse_objects", "count");
	profile_add_type(profile, "inuse_space", "bytes");
	profile->default_type = INUSE_SPACE;
	profile->period_type.name = profile_string(profile, "space");
	profile->period_type.unit = profile_string(profile, "bytes");

	if (!lines_visit(content, prescan_line, &reader, err))
		return false;
	memory_map_finish(&reader.map);
	reader.is_in_map = false;
	if (!lines_visit(content, read_line, &reader, err))
		return false;
	*out = TAKE(reader.builder.profile);
	return true;
}
