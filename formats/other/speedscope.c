/* jansson writes the strings. The arrays of numbers, which are most of a file, are printed as they
 * come: as a tree of values they would take forty times the memory. */
#include "formats/other/speedscope.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/version.h"
#include "formats/profile/address.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

struct writer {
	const struct profile *profile;
	size_t type;
	FILE *out;
	uint32_t *frame_of; /* For each function. */
	uint32_t empty_frame;
};

static void write_value(json_t *value, FILE *out)
{
	json_dumpf(value, out, JSON_COMPACT | JSON_ENCODE_ANY);
	json_decref(value);
}

static const char *speedscope_unit(const char *unit)
{
	switch (unit_nanoseconds(unit)) {
	case 1:
		return "nanoseconds";
	case MICROSECOND_NS:
		return "microseconds";
	case MILLISECOND_NS:
		return "milliseconds";
	case SECOND_NS:
		return "seconds";
	default:
		return strcmp(unit, "bytes") == 0 ? "bytes" : "none";
	}
}

static void write_frames(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	AUTO(key_set_free) struct key_set frames = { 0 };
	fputs("\"shared\":{\"frames\":[\n", writer->out);
	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct function *function = &profile->functions.items[i];
		const char *identity[] = { function->name, function->file };
		struct key key = key_set_add(&frames, identity, sizeof identity);
		writer->frame_of[i] = key.number;
		if (!key.is_new)
			continue;
		json_t *line = function->start_line > 0 ? json_integer(function->start_line) : NULL;
		write_value(json_pack("{s:s, s:s*, s:o*}", "name", function->name, "file",
				      *function->file ? function->file : NULL, "line", line),
			    writer->out);
		fputs(",\n", writer->out);
		writer->empty_frame++;
	}
	fputs("{\"name\":\"" EMPTY_STACK_NAME "\"}]},\n", writer->out);
}

static void write_stack(const struct writer *writer, const struct sample *sample)
{
	fputc('[', writer->out);
	if (sample->depth == 0)
		fprintf(writer->out, "%" PRIu32, writer->empty_frame);
	for (uint32_t level = sample->depth; level-- > 0;) {
		uint32_t function = writer->profile->locations.items[sample->stack[level]].function;
		fprintf(writer->out, "%" PRIu32 "%s", writer->frame_of[function], level ? "," : "");
	}
	fputc(']', writer->out);
}

static int64_t total_of(const struct writer *writer, const struct sample_group *group)
{
	int64_t total = 0;
	ARRAY_FOREACH(index, group->samples)
		total += writer->profile->samples.items[*index].values[writer->type];
	return total;
}

/* The two lists of a sampled profile run in step. */
static void write_list(const struct writer *writer, const struct sample_group *group,
		       bool of_stacks)
{
	const char *separator = "";
	fprintf(writer->out, ",\n\"%s\":[", of_stacks ? "samples" : "weights");
	ARRAY_FOREACH(index, group->samples) {
		const struct sample *sample = &writer->profile->samples.items[*index];
		if (!sample->values[writer->type])
			continue;
		fputs(separator, writer->out);
		separator = ",";
		if (of_stacks)
			write_stack(writer, sample);
		else
			fprintf(writer->out, "%" PRId64, sample->values[writer->type]);
	}
	fputc(']', writer->out);
}

static void write_group(const struct writer *writer, const struct sample_group *group)
{
	fputs("{\"type\":\"sampled\",\"name\":", writer->out);
	write_value(json_string(group->title), writer->out);
	fprintf(writer->out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRId64,
		speedscope_unit(writer->profile->types.items[writer->type].unit),
		total_of(writer, group));
	write_list(writer, group, true);
	write_list(writer, group, false);
	fputc('}', writer->out);
}

void speedscope_write(const struct profile *profile, size_t type, const struct sample_group *groups,
		      size_t group_count, FILE *out)
{
	AUTO_FREE uint32_t *frame_of = xcalloc(profile->functions.count, sizeof *frame_of);
	struct writer writer = {
		.profile = profile, .type = type, .out = out, .frame_of = frame_of
	};
	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
	      "\"exporter\":\"sleepy@" SLEEPY_VERSION "\",\"activeProfileIndex\":0,\"name\":",
	      out);
	write_value(
		json_string(profile_comment(profile, "command") ?: profile->types.items[type].name),
		out);
	fputs(",\n", out);
	write_frames(&writer);

	fputs("\"profiles\":[\n", out);
	size_t written = 0;
	for (size_t i = 0; i < group_count; i++) {
		if (total_of(&writer, &groups[i]) == 0)
			continue;
		fputs(written++ ? ",\n" : "", out);
		write_group(&writer, &groups[i]);
	}
	if (!written) /* speedscope refuses a file without profiles. */
		write_group(&writer, &(struct sample_group){ .title = "no samples" });
	fputs("]}\n", out);
}
