#include "tests/unit/analysis/properties.h"

#include "analysis/diff/diff.h"
#include "analysis/ranking.h"
#include "common/cleanup.h"
#include "formats/pprof/pprof.h"
#include "formats/profile/merge.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define BROKEN(format, ...) (fprintf(stderr, "%s: " format "\n", __func__, __VA_ARGS__), false)

static void describe_frame(const struct profile *profile, uint32_t index, FILE *out)
{
	const struct location *location = &profile->locations.items[index];
	const struct function *function = &profile->functions.items[location->function];
	/* The writer leaves out a linkage name that only repeats the name. */
	const char *linkage_name =
		*function->linkage_name ? function->linkage_name : function->name;
	fprintf(out, "  %s (%s) %s:%" PRId64 " from %" PRId64 " at %#" PRIx64, function->name,
		linkage_name, function->file, location->line, function->start_line,
		location->address);
	if (location->mapping != PROFILE_NO_MAPPING) {
		const struct mapping *mapping = &profile->mappings.items[location->mapping];
		fprintf(out, " in %s %s %" PRIx64 "-%" PRIx64 "@%" PRIx64, mapping->path,
			mapping->build_id, mapping->start, mapping->limit, mapping->file_offset);
	}
	fputc('\n', out);
}

/* All that the profile says, without its indexes. As in pprof, only a number has a unit, which
 * defaults to its key, and a period without a type has no unit. The caller frees the text. */
static char *describe(const struct profile *profile)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	fprintf(out, "default %s, every %" PRId64 " %s/%s, from %" PRId64 " for %" PRId64 "\n",
		profile->types.items[profile->default_type].name, profile->period,
		profile->period_type.name,
		*profile->period_type.name ? profile->period_type.unit : "", profile->start_unix_ns,
		profile->duration_ns);
	ARRAY_FOREACH(comment, profile->comments)
		fprintf(out, "# %s\n", *comment);
	ARRAY_FOREACH(sample, profile->samples) {
		for (size_t i = 0; i < profile->types.count; i++)
			fprintf(out, "%s/%s=%" PRId64 " ", profile->types.items[i].name,
				profile->types.items[i].unit, sample->values[i]);
		for (const struct label *label = sample->labels;
		     label && label < sample->labels + sample->label_count; label++)
			fprintf(out, "%s:%s:%" PRId64 "%s ", label->key, label->text ?: "",
				label->number,
				!label->text && label->unit && *label->unit ? label->unit
									    : label->key);
		fputc('\n', out);
		for (uint32_t i = 0; i < sample->depth; i++)
			describe_frame(profile, sample->stack[i], out);
	}
	fclose(out);
	return text;
}

static struct profile *written_and_read(const struct profile *profile, struct error *err)
{
	struct bytes content = pprof_encode(profile);
	struct profile *copy = NULL;
	bool ok = pprof_decode(content, &copy, err);
	free(content.data);
	return ok ? copy : NULL;
}

bool reading_undoes_writing(const struct profile *profile)
{
	struct error err;
	AUTO(profile_release) struct profile *copy = written_and_read(profile, &err);
	if (!copy)
		return BROKEN("%s", err.message);
	AUTO_FREE char *before = describe(profile);
	AUTO_FREE char *after = describe(copy);
	return strcmp(before, after) == 0 || BROKEN("wrote\n%s\nand read\n%s", before, after);
}

static __int128 total_of(const struct profile *profile, size_t type)
{
	__int128 total = 0;
	ARRAY_FOREACH(sample, profile->samples)
		total += sample->values[type];
	return total;
}

bool merging_adds_totals(const struct profile *first, const struct profile *second)
{
	struct error err;
	AUTO(profile_release) struct profile *sum = written_and_read(first, &err);
	if (!sum || !profile_merge(sum, second, &err))
		return BROKEN("%s", err.message);
	if (sum->types.count != first->types.count)
		return BROKEN("%zu types became %zu", first->types.count, sum->types.count);
	for (size_t type = 0; type < first->types.count; type++)
		if (total_of(sum, type) != total_of(first, type) + total_of(second, type))
			return BROKEN("not of %s", first->types.items[type].name);
	return true;
}

bool self_shares_sum_to_100(const struct profile *profile)
{
	struct error err;
	struct metric metric;
	if (!metric_select(profile, NULL, &metric, &err))
		return BROKEN("%s", err.message);
	int64_t without_stack = 0;
	ARRAY_FOREACH(sample, profile->samples)
		without_stack += sample->depth ? 0 : sample->values[metric.type];
	for (enum grouping grouping = GROUP_BY_LINE; grouping <= GROUP_BY_STATE; grouping++) {
		struct ranking_options options = { .grouping = grouping };
		AUTO(ranking_free)
		struct ranking ranking = ranking_compute(profile, &metric, &options);
		/* As in pprof, a sample without a stack is in the total, and in no row of frames.
		 */
		int64_t self = grouping < GROUP_BY_THREAD ? without_stack : 0;
		double percent = metric_percent(&metric, self), size = 1 + fabs(percent);
		ARRAY_FOREACH(row, ranking.rows) {
			self += row->self;
			percent += metric_percent(&metric, row->self);
			size += fabs(metric_percent(&metric, row->self));
		}
		if (self != metric.total || (self && fabs(percent - 100) > 1e-9 * size))
			return BROKEN("%" PRId64 " of %" PRId64 ", %g%%, in grouping %d", self,
				      metric.total, percent, grouping);
	}
	return true;
}

static bool is_unchanged(const struct diff_row *row)
{
	return (!row->delta && !row->significant && row->old_line == row->new_line) ||
	       BROKEN("%s, lines %" PRId64 " and %" PRId64 ", by %" PRId64, row->function,
		      row->old_line, row->new_line, row->delta);
}

bool diff_with_itself_is_empty(const struct profile *profile)
{
	struct error err;
	struct diff_run run = { .profile = profile };
	if (!metric_select(profile, NULL, &run.metric, &err))
		return BROKEN("%s", err.message);
	struct diff_side side = {
		.name = "itself", .merged = profile, .runs = &run, .run_count = 1
	};
	for (int way = 0; way < 4; way++) {
		AUTO(diff_free) struct diff diff = { 0 };
		struct diff_options options = { .by_function = way & 1, .self = way & 2 };
		if (!diff_compute(side, side, options, &diff, &err))
			return BROKEN("%s", err.message);
		ARRAY_FOREACH(row, diff.rows)
			if (!is_unchanged(row))
				return false;
		diff.options.is_gate = true;
		if (diff.whole.delta || diff_failure(&diff))
			return BROKEN("the whole changed by %" PRId64, diff.whole.delta);
	}
	return true;
}
