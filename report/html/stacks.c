/* The part of page_data.h that numbers functions and frames, and packs the stacks. */
#include "analysis/select/frames.h"
#include "analysis/select/ownership.h"
#include "common/cleanup.h"
#include "common/text.h"
#include "formats/profile/address.h"
#include "report/html/source.h"
#include "report/report.h"

#include <inttypes.h>
#include <string.h>

struct page_frame {
	int64_t function, line;
	uint64_t offset; /* Only without a line, and where the page ranks sites itself. */
};

/* Two versions of a program may have been built in different folders, or from renamed files. */
enum likeness { SAME_PATH, SAME_FILE_NAME, SAME_FUNCTION_NAME, LIKENESSES };

static char *function_key(const char *name, const char *file, enum likeness likeness)
{
	const char *const places[] = { file, text_base_name(file), "" };
	return xasprintf("%d %zu %s%s", likeness, strlen(name), name, places[likeness]);
}

static int64_t find_function(const struct page *page, const char *name, const char *file,
			     enum likeness least)
{
	for (enum likeness likeness = SAME_PATH; likeness <= least; likeness++) {
		AUTO_FREE char *key = function_key(name, file, likeness);
		uint32_t number;
		if (key_set_find(&page->function_keys, key, strlen(key), &number))
			return page->function_of_key.items[number];
	}
	return -1;
}

int64_t page_find_function(const struct page *page, const char *name, const char *file)
{
	return find_function(page, name, file, SAME_FUNCTION_NAME);
}

static uint32_t add_file(struct page *page, const char *path)
{
	struct key key = key_set_add(&page->file_keys, path, strlen(path) + 1);
	if (key.is_new)
		ARRAY_PUSH(page->files, (struct page_file){ .path = path });
	return key.number;
}

/* One profile on its way into the page. */
struct packer {
	struct page *page;
	const struct profile *profile;
	enum page_side side;
	const uint8_t *traits, *owners;
	uint32_t *frame_of; /* By location, plus one; 0 until a stack uses it. */
	uint32_t *depth_of; /* By sample. */
};

/* As in analysis/ranking.c, one without a first line is known by its name alone, since its lines
 * may come with files of their own. Its part in the first of those stands for it. */
static int64_t whole_of(struct page *page, const struct function *function, int64_t part)
{
	if (function->start_line > 0 || json_is_true(json_object_get(page->data, "isDiff")))
		return part;
	AUTO_FREE char *text = xasprintf("whole %s", function->name);
	struct key key = key_set_add(&page->function_keys, text, strlen(text));
	if (key.is_new)
		ARRAY_PUSH(page->function_of_key, part);
	return page->function_of_key.items[key.number];
}

static int64_t add_function(struct packer *packer, uint32_t location)
{
	struct page *page = packer->page;
	const struct function *function = frame_function(packer->profile, location);
	int64_t number = find_function(page, function->name, function->file,
				       packer->side == PAGE_OLD ? SAME_FUNCTION_NAME : SAME_PATH);
	if (number >= 0)
		return number;

	json_t *functions = json_object_get(page->data, "functions");
	number = json_array_size(functions);
	int owner = packer->traits[location] & FRAME_MARKER ? -1 : packer->owners[location];
	const char *module = text_base_name(frame_module(packer->profile, location));
	json_array_append_new(functions,
			      json_pack("{so so si so si sb sI}", "name", page_text(function->name),
					"brief", page_brief_name(function->name), "file",
					(int)add_file(page, function->file), "module",
					page_text(module), "owner", owner, "isUnnamed",
					packer->traits[location] & FRAME_UNNAMED, "whole",
					(json_int_t)whole_of(page, function, number)));
	for (enum likeness likeness = SAME_PATH; likeness < LIKENESSES; likeness++) {
		AUTO_FREE char *key = function_key(function->name, function->file, likeness);
		if (key_set_add(&page->function_keys, key, strlen(key)).is_new)
			ARRAY_PUSH(page->function_of_key, number);
	}
	return number;
}

static void append_integer(json_t *array, int64_t value)
{
	json_array_append_new(array, json_integer(value));
}

static void add_place(json_t *frames, uint32_t frame, const struct row *row)
{
	AUTO_FREE char *key = xasprintf("%" PRIu32, frame), *position = row_position(row);
	json_object_set_new(json_object_get(frames, "places"), key, page_text(position));
}

static uint32_t add_frame(struct packer *packer, uint32_t location)
{
	struct page *page = packer->page;
	/* The page shows the new version's sources, where the old one's lines mean nothing. */
	int64_t line =
		packer->side == PAGE_OLD ? 0 : packer->profile->locations.items[location].line;
	struct page_frame frame = { add_function(packer, location), MAX(line, 0), 0 };
	bool has_place = !frame.line && packer->profile->timeline;
	if (has_place)
		frame.offset = location_offset(packer->profile,
					       &packer->profile->locations.items[location]);
	struct key key = key_set_add(&page->frame_keys, &frame, sizeof frame);
	if (key.is_new) {
		json_t *frames = json_object_get(page->data, "frames");
		append_integer(json_object_get(frames, "functions"), frame.function);
		append_integer(json_object_get(frames, "lines"), frame.line);
		const struct function *function = frame_function(packer->profile, location);
		uint32_t file = add_file(page, function->file);
		if (has_place)
			add_place(frames, key.number,
				  &(struct row){ .function = function->name,
						 .file = function->file,
						 .name = frame_module(packer->profile, location),
						 .offset = frame.offset });
		if (*function->file)
			html_source_want(&page->files.items[file], line, function->start_line);
	}
	return key.number;
}

static uint32_t frame_from_root(const struct packer *packer, uint32_t sample, uint32_t level)
{
	const uint32_t *stack = packer->profile->samples.items[sample].stack;
	return packer->frame_of[stack[packer->depth_of[sample] - 1 - level]] - 1;
}

static uint32_t shared_depth(const struct packer *packer, uint32_t a, uint32_t b)
{
	uint32_t level = 0, limit = MIN(packer->depth_of[a], packer->depth_of[b]);
	while (level < limit &&
	       frame_from_root(packer, a, level) == frame_from_root(packer, b, level))
		level++;
	return level;
}

static int compare_stacks(const void *left, const void *right, void *context)
{
	const struct packer *packer = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	uint32_t level = shared_depth(packer, a, b);
	if (level == packer->depth_of[a] || level == packer->depth_of[b])
		return (int)packer->depth_of[a] - (int)packer->depth_of[b];
	return frame_from_root(packer, a, level) < frame_from_root(packer, b, level) ? -1 : 1;
}

static void number_frames(struct packer *packer)
{
	for (size_t i = 0; i < packer->profile->samples.count; i++) {
		const struct sample *sample = &packer->profile->samples.items[i];
		packer->depth_of[i] = depth_without_start_up(sample, packer->traits);
		for (uint32_t level = 0; level < packer->depth_of[i]; level++) {
			uint32_t location = sample->stack[level];
			if (!packer->frame_of[location])
				packer->frame_of[location] = add_frame(packer, location) + 1;
		}
	}
}

/* In sorted order, a stack need only tell how it differs from the one before. */
static void pack_frames(const struct packer *packer, const uint32_t *order, json_t *packed)
{
	for (size_t i = 0; i < packer->profile->samples.count; i++) {
		uint32_t shared = i ? shared_depth(packer, order[i - 1], order[i]) : 0;
		append_integer(packed, shared);
		append_integer(packed, packer->depth_of[order[i]] - shared);
		for (uint32_t level = shared; level < packer->depth_of[order[i]]; level++)
			append_integer(packed, frame_from_root(packer, order[i], level));
	}
}

static void pack_values(const struct profile *profile, const uint32_t *order,
			const struct value_type *metric, json_t *values)
{
	size_t type = 0;
	profile_find_type(profile, metric->name, &type);
	int64_t from_ns = unit_nanoseconds(profile->types.items[type].unit);
	int64_t to_ns = unit_nanoseconds(metric->unit);
	double scale = from_ns && to_ns ? (double)from_ns / (double)to_ns : 1;
	for (size_t i = 0; i < profile->samples.count; i++) {
		int64_t value = profile->samples.items[order[i]].values[type];
		json_array_append_new(values, scale == 1 ? json_integer(value)
							 : json_real((double)value * scale));
	}
}

static void pack_zeros(size_t count, json_t *values)
{
	json_t *zero = json_integer(0);
	for (size_t i = 0; i < count; i++)
		json_array_append(values, zero);
	json_decref(zero);
}

void page_add_stacks(struct page *page, const struct profile *profile, const uint32_t *thread_of,
		     enum page_side side)
{
	size_t count = profile->samples.count;
	AUTO_FREE uint8_t *traits = frame_traits(profile), *owners = frame_owners(profile);
	AUTO_FREE uint32_t *frame_of = xcalloc(profile->locations.count, sizeof *frame_of);
	AUTO_FREE uint32_t *depth_of = xcalloc(count, sizeof *depth_of);
	struct packer packer = { page, profile, side, traits, owners, frame_of, depth_of };
	number_frames(&packer);

	AUTO_FREE uint32_t *order = xcalloc(count, sizeof *order);
	for (size_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof *order, compare_stacks, &packer);

	json_t *stacks = json_object_get(page->data, "stacks");
	json_t *threads = json_object_get(stacks, "threads");
	pack_frames(&packer, order, json_object_get(stacks, "frames"));
	for (size_t i = 0; i < count; i++)
		append_integer(threads, thread_of[order[i]]);
	for (size_t i = 0; i < page->metrics.count; i++) {
		json_t *values = json_array_get(json_object_get(stacks, "values"), i);
		if (page->layer_of_metric.items[i] == page->layer)
			pack_values(profile, order, &page->metrics.items[i], values);
		else
			pack_zeros(count, values);
	}
	free(page->stack_of);
	page->stack_of = xcalloc(count, sizeof *page->stack_of);
	for (size_t i = 0; i < count; i++)
		page->stack_of[order[i]] = json_array_size(threads) - count + i;
	size_t calls_type;
	if (!profile_find_calls(profile, &calls_type))
		json_object_set_new(page->data, "isExact", json_false());
	if (side == PAGE_NEW)
		json_object_set_new(stacks, "firstOld", json_integer(json_array_size(threads)));
}
