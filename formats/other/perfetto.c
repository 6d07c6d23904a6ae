#include "formats/other/perfetto.h"

#include "common/cleanup.h"
#include "formats/other/json_text.h"
#include "formats/profile/address.h"
#include "formats/profile/labels.h"
#include "formats/profile/tracks.h"

#include <inttypes.h>
#include <string.h>

/* A function as it was called from one line, or a state. */
struct call {
	const char *name;
	const struct location *caller; /* NULL at the root. */
	bool is_state;
};

/* Readers want a parent before a child that starts with it, so a thread's are written once all
 * have ended. */
struct event {
	struct call call;
	struct interval when;
};

struct writer {
	const struct profile *profile;
	FILE *out;
	const char *separator;
	ARRAY(struct event) events;
	ARRAY(size_t) open; /* Events, root first. */
	int64_t end_ns;
};

static bool are_one_call(const struct profile *profile, struct call a, struct call b)
{
	if (a.name != b.name || a.is_state != b.is_state || !a.caller || !b.caller)
		return a.name == b.name && a.is_state == b.is_state && a.caller == b.caller;
	return a.caller->line == b.caller->line &&
	       (a.caller->line || a.caller->address == b.caller->address) &&
	       profile->functions.items[a.caller->function].file ==
		       profile->functions.items[b.caller->function].file;
}

static void close_calls(struct writer *writer, size_t depth)
{
	for (; writer->open.count > depth; writer->open.count--)
		writer->events.items[writer->open.items[writer->open.count - 1]].when.end_ns =
			writer->end_ns;
}

static void enter(struct writer *writer, size_t level, struct call call, bool is_new)
{
	if (level < writer->open.count && !is_new &&
	    are_one_call(writer->profile, writer->events.items[writer->open.items[level]].call,
			 call))
		return;
	close_calls(writer, level);
	ARRAY_PUSH(writer->open, writer->events.count);
	ARRAY_PUSH(writer->events, (struct event){ call, { writer->end_ns, 0 } });
}

static size_t depth_without_state(const struct writer *writer)
{
	size_t count = writer->open.count;
	return count - (count && writer->events.items[writer->open.items[count - 1]].call.is_state);
}

static void add_slice(struct writer *writer, const struct slice *slice)
{
	const struct profile *profile = writer->profile;
	const struct sample *sample = &profile->samples.items[slice->sample];
	if (slice->when.end_ns <= writer->end_ns)
		return;
	if (slice->when.start_ns > writer->end_ns) {
		close_calls(writer, 0);
		writer->end_ns = slice->when.start_ns;
	}
	/* A thread that waits for a CPU is where it was. Its sample's stack is only a guess. */
	enum activity activity = sample_activity(sample);
	size_t depth = depth_without_state(writer);
	if (activity != ACTIVITY_RUNNABLE || !depth) {
		const struct location *caller = NULL;
		for (depth = 0; depth < sample->depth; depth++) {
			const struct location *location =
				&profile->locations.items[sample->stack[sample->depth - 1 - depth]];
			enter(writer, depth,
			      (struct call){ profile->functions.items[location->function].name,
					     caller, false },
			      false);
			caller = location;
		}
		if (!depth)
			enter(writer, depth++, (struct call){ EMPTY_STACK_NAME, NULL, false },
			      false);
	}
	if (activity == ACTIVITY_RUNNING)
		close_calls(writer, depth);
	else
		enter(writer, depth, (struct call){ sample_label(sample, "state"), NULL, true },
		      (slice->flags & SLICE_SAME_WAIT) == SLICE_ONE_WAIT);
	writer->end_ns = slice->when.end_ns;
}

/* In whole numbers, since rounding must not let a child outlast its parent. */
static void print_microseconds(const char *key, int64_t time_ns, FILE *out)
{
	fprintf(out, ",\"%s\":%" PRId64, key, time_ns / MICROSECOND_NS);
	if (time_ns % MICROSECOND_NS)
		fprintf(out, ".%03d", (int)(time_ns % MICROSECOND_NS));
}

static void begin_event(struct writer *writer, const char *phase, int64_t pid, int64_t tid,
			const char *name)
{
	fprintf(writer->out, "%s{\"ph\":\"%s\",\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",\"name\":",
		writer->separator, phase, pid, tid);
	json_print_string(name, writer->out);
	writer->separator = ",\n";
}

static void print_name(struct writer *writer, const char *kind, int64_t pid, int64_t tid,
		       const char *name)
{
	if (!*name)
		return;
	begin_event(writer, "M", pid, tid, kind);
	fputs(",\"args\":{\"name\":", writer->out);
	json_print_string(name, writer->out);
	fputs("}}", writer->out);
}

static void print_event(struct writer *writer, const struct event *event, int64_t pid, int64_t tid)
{
	const struct profile *profile = writer->profile;
	const struct call *call = &event->call;
	AUTO_FREE char *state = call->is_state ? xasprintf("[%s]", call->name) : NULL;
	begin_event(writer, "X", pid, tid, state ?: call->name);
	fprintf(writer->out, ",\"cat\":\"%s\"", state ? "state" : "function");
	int64_t origin_ns = profile->timeline->origin_ns,
		grain_ns =
			profile->timeline->period_ns >= 100 * MICROSECOND_NS ? MICROSECOND_NS : 1;
	int64_t start_ns = (event->when.start_ns - origin_ns) / grain_ns * grain_ns;
	print_microseconds("ts", start_ns, writer->out);
	print_microseconds("dur", (event->when.end_ns - origin_ns) / grain_ns * grain_ns - start_ns,
			   writer->out);
	if (call->caller && call->caller->line) {
		AUTO_FREE char *place = xasprintf(
			"%s:%" PRId64, profile->functions.items[call->caller->function].file,
			call->caller->line);
		fputs(",\"args\":{\"called from\":", writer->out);
		json_print_string(place, writer->out);
		fputc('}', writer->out);
	}
	fputc('}', writer->out);
}

static void print_thread(struct writer *writer, const struct sample *last, uint32_t track)
{
	struct entity thread = sample_thread(last), process = sample_process(last);
	int64_t tid = thread.id ?: track + 1, pid = process.id ?: tid;
	print_name(writer, "thread_name", pid, tid, thread.name);
	print_name(writer, "process_name", pid, tid, sample_command(last));
	close_calls(writer, 0);
	ARRAY_FOREACH(event, writer->events)
		print_event(writer, event, pid, tid);
	writer->events.count = 0;
	writer->end_ns = 0;
}

void perfetto_write(const struct profile *profile, size_t type, FILE *out)
{
	struct writer writer = { .profile = profile, .out = out, .separator = "" };
	const slice_list *slices = &profile->timeline->slices;
	size_t track_count;
	AUTO_FREE uint32_t *track_of = profile_tracks(profile, &track_count);
	fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", out);
	for (size_t first = 0, end; first < slices->count; first = end) {
		end = track_end(profile->timeline, track_of, first);
		for (const struct slice *slice = slices->items + first; slice < slices->items + end;
		     slice++)
			if (profile->samples.items[slice->sample].values[type])
				add_slice(&writer, slice);
		uint32_t last = slices->items[end - 1].sample;
		if (writer.events.count)
			print_thread(&writer, &profile->samples.items[last], track_of[last]);
	}
	fputs("\n]}\n", out);
	free(writer.events.items);
	free(writer.open.items);
}
