/* A sample ends where the next one's header starts: blank lines do not survive every editor. */
#include "formats/perf/script.h"

#include "common/cleanup.h"
#include "formats/input/lines.h"
#include "formats/perf/line.h"
#include "formats/perf/prescan.h"
#include "formats/profile/address.h"

#include <string.h>

struct frame {
	struct location location;
	struct function function; /* Its name is NULL if unknown. */
	bool is_inlined;
};

struct reader {
	struct builder builder;
	struct perf_prescan prescan;
	bool is_in_sample, has_seen_modules;
	bool has_header_frame; /* Which a call graph, if one follows, repeats. */
	size_t trace_errors;
	int64_t values[LIMIT_TYPES], tid;
	double seconds;
	ARRAY(struct frame) frames;
};

static void reader_free(struct reader *reader)
{
	builder_free(&reader->builder);
	perf_prescan_free(&reader->prescan);
	free(reader->frames.items);
}

bool perf_script_recognises(const char *first_line)
{
	AUTO_FREE char *copy = xstrdup(first_line);
	struct perf_header header;
	struct perf_frame frame;
	if (perf_is_trace_error(copy))
		return true;
	/* Without a time, `job 7 step: 12` is more likely a folded stack. */
	return perf_parse_header(copy, &header) &&
	       (header.seconds > 0 || !header.is_sample || !*header.rest ||
		(perf_parse_frame(header.rest, &frame) && frame.has_module_field));
}

static bool is_kernel(uint64_t address)
{
	return address >> 63;
}

/* An inlined call names no module, but has the address of the frame that does. */
static void lend_modules(struct frame *frames, size_t count)
{
	for (size_t i = count; i-- > 1;)
		if (frames[i - 1].is_inlined &&
		    frames[i - 1].location.address == frames[i].location.address)
			frames[i - 1].location.mapping = frames[i].location.mapping;
}

static bool end_sample(struct reader *reader, struct error *err)
{
	struct profile *profile = reader->builder.profile;
	if (!reader->is_in_sample)
		return true;
	lend_modules(reader->frames.items, reader->frames.count);
	uint64_t interrupted = 0; /* In the kernel, and then again in the program. */
	ARRAY_FOREACH(frame, reader->frames) {
		struct location location = frame->location;
		if (!interrupted || is_kernel(interrupted) != is_kernel(location.address))
			interrupted = location.address;
		/* A return address may already belong to the line after the call. */
		if (location.address && location.address != interrupted)
			location.address--;
		location.function = frame->function.name
					    ? profile_add_function(profile, &frame->function)
					    : profile_add_address_function(profile, &location);
		if (!builder_add_frame(&reader->builder, profile_add_location(profile, &location),
				       err))
			return false;
	}
	reader->frames.count = 0;
	reader->is_in_sample = false;
	if (!builder_add_sample(&reader->builder, reader->values, err))
		return false;
	perf_times_add(&reader->prescan.times, profile, reader->tid, reader->seconds,
		       reader->builder.last_added);
	return true;
}

static void push_frame(struct reader *reader, const struct perf_frame *parsed)
{
	struct profile *profile = reader->builder.profile;
	struct frame frame = {
		.location = { .address = parsed->address, .mapping = PROFILE_NO_MAPPING },
		.function.name = parsed->symbol ? profile_string(profile, parsed->symbol) : NULL,
		.is_inlined = parsed->is_inlined,
	};
	if (parsed->module)
		frame.location.mapping =
			profile_add_mapping(profile, &(struct mapping){ .path = parsed->module });
	reader->has_seen_modules |= parsed->has_module_field;
	ARRAY_PUSH(reader->frames, frame);
}

static void add_labels(struct reader *reader, const struct perf_header *header)
{
	struct builder *builder = &reader->builder;
	const char *thread = profile_string(builder->profile, header->command), *process = thread;
	uint32_t known;
	if (header->pid != header->tid &&
	    key_set_find(&reader->prescan.pids, &header->pid, sizeof header->pid, &known))
		process = reader->prescan.process_names.items[known];
	if (header->pid >= 0)
		ARRAY_PUSH(builder->labels, (struct label){ .key = "pid", .number = header->pid });
	if (header->tid >= 0)
		ARRAY_PUSH(builder->labels, (struct label){ .key = "tid", .number = header->tid });
	if (*thread) {
		ARRAY_PUSH(builder->labels, (struct label){ .key = "thread", .text = thread });
		ARRAY_PUSH(builder->labels, (struct label){ .key = "process", .text = process });
	}
}

static void start_sample(struct reader *reader, const struct perf_header *header)
{
	uint32_t event = 0;
	key_set_find(&reader->prescan.events, header->event, strlen(header->event), &event);
	memset(reader->values, 0, reader->builder.profile->types.count * sizeof *reader->values);
	reader->values[0] = 1;
	reader->values[event + 1] = header->period >= 0 ? header->period : 1;
	add_labels(reader, header);
	reader->tid = header->tid;
	reader->seconds = header->seconds;
	reader->is_in_sample = true;
}

static bool cut_short(struct error *err)
{
	return error_set(err, "the file is cut short within this line");
}

static bool read_header(struct reader *reader, const struct line *line,
			const struct perf_header *header, struct error *err)
{
	if (!end_sample(reader, err))
		return false;
	if (!header->is_sample)
		return true;
	start_sample(reader, header);
	struct perf_frame frame = { 0 };
	reader->has_header_frame = perf_parse_frame(header->rest, &frame);
	if (!line->is_ended && reader->has_seen_modules && !frame.has_module_field)
		return cut_short(err);
	if (reader->has_header_frame)
		push_frame(reader, &frame);
	return true;
}

static bool read_frame(struct reader *reader, const struct line *line,
		       const struct perf_frame *frame, struct error *err)
{
	if (!line->is_ended && reader->has_seen_modules && !frame->has_module_field)
		return cut_short(err);
	if (reader->frames.count == LIMIT_DEPTH)
		return builder_refuse_depth(err);
	if (reader->has_header_frame)
		reader->frames.count = 0;
	reader->has_header_frame = false;
	push_frame(reader, frame);
	return true;
}

static bool read_source(struct reader *reader, char *text)
{
	const char *file;
	int64_t line;
	bool is_inlined = strstr(text, " (inlined)");
	if (!reader->frames.count || !perf_parse_source(text, &file, &line))
		return false;
	struct frame *frame = &reader->frames.items[reader->frames.count - 1];
	frame->function.file = profile_string(reader->builder.profile, file);
	frame->location.line = line;
	frame->is_inlined |= is_inlined;
	return true;
}

static bool read_line(void *context, struct line *line, struct error *err)
{
	struct reader *reader = context;
	struct perf_header header;
	struct perf_frame frame;
	reader->trace_errors += perf_is_trace_error(line->text);
	if (!perf_cut_extras(line->text))
		return true;
	if (perf_parse_header(line->text, &header))
		return read_header(reader, line, &header, err);
	if (reader->is_in_sample && perf_parse_frame(line->text, &frame))
		return read_frame(reader, line, &frame, err);
	return read_source(reader, line->text) ||
	       bad_line(line, "a sample or a frame of 'perf script'", err);
}

bool perf_script_decode(struct bytes content, struct profile **out, struct error *err)
{
	AUTO(reader_free) struct reader reader = { .builder.profile = profile_create() };
	if (!perf_prescan_run(&reader.prescan, content, &reader.builder, err) ||
	    !lines_visit(content, read_line, &reader, err) || !end_sample(&reader, err))
		return false;
	perf_times_end(&reader.prescan.times, reader.builder.profile);
	if (reader.trace_errors)
		profile_add_comment(
			reader.builder.profile,
			"warning=perf reported %zu errors in the trace, so samples are missing",
			reader.trace_errors);
	*out = TAKE(reader.builder.profile);
	return true;
}
