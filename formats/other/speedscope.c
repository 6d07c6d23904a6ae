#include "formats/other/speedscope.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/version.h"
#include "formats/other/json_text.h"
#include "formats/profile/address.h"
#include "formats/profile/placement.h"

#include <inttypes.h>
#include <string.h>

struct writer {
	const struct profile *profile;
	size_t type;
	FILE *out;
	uint32_t *frame_of; /* For each function. */
	uint32_t empty_frame;
};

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
		json_print(json_pack("{s:s, s:s*, s:o*}", "name", function->name, "file",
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
static void write_list(const struct writer *writer, const piece_list *pieces, bool of_stacks)
{
	fprintf(writer->out, ",\n\"%s\":[", of_stacks ? "samples" : "weights");
	ARRAY_FOREACH(piece, *pieces) {
		fputs(piece > pieces->items ? "," : "", writer->out);
		if (of_stacks)
			write_stack(writer, &writer->profile->samples.items[piece->sample]);
		else
			fprintf(writer->out, "%" PRId64, piece->value);
	}
	fputc(']', writer->out);
}

static piece_list *deal_pieces(const struct writer *writer, const struct sample_group *groups,
			       size_t count)
{
	const struct profile *profile = writer->profile;
	piece_list *lists = xcalloc(count, sizeof *lists);
	AUTO_FREE piece_list **list_of = xcalloc(profile->samples.count, sizeof *list_of);
	for (size_t i = 0; i < count; i++) {
		ARRAY_FOREACH(index, groups[i].samples) {
			int64_t value = profile->samples.items[*index].values[writer->type];
			list_of[*index] = &lists[i];
			if (value && !profile->timeline)
				ARRAY_PUSH(lists[i],
					   (struct piece){ .value = value, .sample = *index });
		}
	}
	piece_list all =
		profile->timeline ? placement_pieces(profile, writer->type) : (piece_list){ 0 };
	ARRAY_FOREACH(piece, all)
		if (list_of[piece->sample])
			ARRAY_PUSH(*list_of[piece->sample], *piece);
	free(all.items);
	return lists;
}

static void write_group(const struct writer *writer, const struct sample_group *group,
			const piece_list *pieces)
{
	fputs("{\"type\":\"sampled\",\"name\":", writer->out);
	json_print(json_string(group->title), writer->out);
	fprintf(writer->out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRId64,
		speedscope_unit(writer->profile->types.items[writer->type].unit),
		total_of(writer, group));
	write_list(writer, pieces, true);
	write_list(writer, pieces, false);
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
	json_print(
		json_string(profile_comment(profile, "command") ?: profile->types.items[type].name),
		out);
	fputs(",\n", out);
	write_frames(&writer);

	fputs("\"profiles\":[\n", out);
	size_t written = 0;
	AUTO_FREE piece_list *pieces = deal_pieces(&writer, groups, group_count);
	for (size_t i = 0; i < group_count; i++) {
		if (total_of(&writer, &groups[i]) == 0)
			continue;
		fputs(written++ ? ",\n" : "", out);
		write_group(&writer, &groups[i], &pieces[i]);
		free(pieces[i].items);
	}
	if (!written) /* speedscope refuses a file without profiles. */
		write_group(&writer, &(struct sample_group){ .title = "no samples" },
			    &(piece_list){ 0 });
	fputs("]}\n", out);
}
