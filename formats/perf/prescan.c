#include "formats/perf/prescan.h"

#include "common/cleanup.h"
#include "common/text.h"
#include "formats/input/lines.h"
#include "formats/perf/line.h"
#include "formats/profile/address.h"

#include <string.h>

/* Of the candidates for the main program. */
enum { MAX_PROGRAMS = 4096 };

struct program {
	const char *path;
	size_t frame_count;
};

struct pass {
	struct perf_prescan *prescan;
	struct builder *builder;
	struct key_set program_paths;
	ARRAY(struct program) programs;
	size_t lines_in_sample;
	bool has_periods;
};

static void pass_free(struct pass *pass)
{
	key_set_free(&pass->program_paths);
	free(pass->programs.items);
}

static void note_frame(struct pass *pass, const struct perf_frame *frame)
{
	const char *path = frame->module;
	if (!path || path[0] == '[' || is_library_name(path) || text_ends_with(path, ".map") ||
	    strstr(path, "vmlinux") || pass->programs.count == MAX_PROGRAMS)
		return;
	struct key key = key_set_add(&pass->program_paths, path, strlen(path) + 1);
	if (key.is_new)
		ARRAY_PUSH(pass->programs, (struct program){ key.bytes, 0 });
	pass->programs.items[key.number].frame_count++;
}

/* Where an event's modifiers start, as in `cycles:ppp`; `sched:sched_switch` has none. */
static size_t length_without_modifiers(const char *event)
{
	const char *colon = strrchr(event, ':');
	return colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")] ? (size_t)(colon - event)
								       : strlen(event);
}

static bool add_event(struct pass *pass, const struct perf_header *header, struct error *err)
{
	struct profile *profile = pass->builder->profile;
	if (profile->types.count == LIMIT_TYPES)
		return error_set(err, "more than the limit of %d sample types", LIMIT_TYPES);
	AUTO_FREE char *plain = xstrndup(header->event, length_without_modifiers(header->event));
	bool is_clock = header->period > 0 &&
			(strcmp(plain, "cpu-clock") == 0 || strcmp(plain, "task-clock") == 0);
	const char *name = is_clock ? "cpu" : *plain ? plain : "events";
	size_t earlier;
	if (profile_find_type(profile, name, &earlier))
		name = header->event;
	profile_add_type(profile, name, is_clock ? "nanoseconds" : "count");
	if (profile->types.count == 2 && header->period > 0) {
		profile->period_type = profile->types.items[1];
		profile->period = header->period;
	}
	return true;
}

static bool note_sample(struct pass *pass, const struct perf_header *header, struct error *err)
{
	struct perf_prescan *prescan = pass->prescan;
	perf_times_note(&prescan->times, header->tid, header->seconds);
	pass->has_periods |= header->period >= 0;
	if (header->pid == header->tid) {
		const char *name = profile_string(pass->builder->profile, header->command);
		struct key key = key_set_add(&prescan->pids, &header->pid, sizeof header->pid);
		if (key.is_new)
			ARRAY_PUSH(prescan->process_names, name);
		prescan->process_names.items[key.number] = name;
	}
	bool is_new = key_set_add(&prescan->events, header->event, strlen(header->event)).is_new;
	return (!is_new || add_event(pass, header, err)) &&
	       builder_count_sample(pass->builder, err);
}

static bool note_line(void *context, struct line *line, struct error *err)
{
	struct pass *pass = context;
	struct perf_header header;
	struct perf_frame frame;
	if (!perf_cut_extras(line->text))
		return true;
	bool is_header = perf_parse_header(line->text, &header);
	pass->lines_in_sample = is_header ? 0 : pass->lines_in_sample + 1;
	if (pass->lines_in_sample > 2 * LIMIT_DEPTH) /* A frame may have a line for its source. */
		return builder_refuse_depth(err);
	if (perf_parse_frame(is_header ? header.rest : line->text, &frame)) {
		note_frame(pass, &frame);
		pass->builder->frame_count++;
	}
	return !is_header || !header.is_sample || note_sample(pass, &header, err);
}

static bool count_distinct(void *builder, struct line *line, struct error *err)
{
	struct perf_header header;
	if (!perf_cut_extras(line->text))
		return true;
	bool is_header = perf_parse_header(line->text, &header);
	return builder_count_distinct(builder, is_header ? header.rest : line->text, err);
}

static void add_main_program(const struct pass *pass)
{
	const struct program *busiest = pass->programs.items;
	ARRAY_FOREACH(program, pass->programs)
		if (program->frame_count > busiest->frame_count)
			busiest = program;
	if (busiest)
		profile_add_mapping(pass->builder->profile,
				    &(struct mapping){ .path = busiest->path });
}

bool perf_prescan_run(struct perf_prescan *prescan, struct bytes content, struct builder *builder,
		      struct error *err)
{
	AUTO(pass_free) struct pass pass = { .prescan = prescan, .builder = builder };
	struct profile *profile = builder->profile;
	profile_add_type(profile, "samples", "count");
	if (!lines_visit(content, note_line, &pass, err) ||
	    (builder_may_have_too_many_distinct(builder) &&
	     !lines_visit(content, count_distinct, builder, err)))
		return false;
	/* Without periods, a single event says no more than the count of samples. */
	if (!pass.has_periods && profile->types.count == 2)
		profile->types.count = 1;
	profile->default_type = profile->types.count > 1;
	perf_times_begin(&prescan->times, profile);
	add_main_program(&pass);
	return true;
}

void perf_prescan_free(struct perf_prescan *prescan)
{
	perf_times_free(&prescan->times);
	key_set_free(&prescan->events);
	key_set_free(&prescan->pids);
	free(prescan->process_names.items);
}
