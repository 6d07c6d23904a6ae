#include "analysis/filter.h"

#include "analysis/labels.h"
#include "common/cleanup.h"
#include "formats/copy.h"

#include <string.h>

/* Only what the kept samples use is copied, so an export holds no name that was filtered out. */
static struct profile *copy_part(const struct profile *from, const bool *keep_sample,
				 const bool *drop_location)
{
	struct profile *copy = profile_copy_outline(from);
	AUTO_FREE uint32_t *index_plus_one = xcalloc(from->locations.count, sizeof(uint32_t));
	AUTO_FREE int64_t *values = xcalloc(from->types.count, sizeof *values);
	size_t calls_type;
	bool has_calls = profile_find_calls(from, &calls_type);
	ARRAY(uint32_t) stack = { 0 };
	for (size_t i = 0; i < from->samples.count; i++) {
		if (!keep_sample[i])
			continue;
		struct sample sample = from->samples.items[i];
		stack.count = 0;
		for (uint32_t level = 0; level < sample.depth; level++) {
			uint32_t location = sample.stack[level];
			if (drop_location && drop_location[location])
				continue;
			if (!index_plus_one[location])
				index_plus_one[location] =
					profile_copy_location(copy, from, location) + 1;
			ARRAY_PUSH(stack, index_plus_one[location] - 1);
		}
		/* The caller gets the time of a frame that is taken out, but not its calls. */
		if (has_calls && drop_location && sample.depth && drop_location[sample.stack[0]]) {
			sample.values =
				memcpy(values, sample.values, from->types.count * sizeof *values);
			sample.values[calls_type] = 0;
		}
		sample.stack = stack.items;
		sample.depth = stack.count;
		profile_add_sample(copy, &sample);
	}
	free(stack.items);
	return copy;
}

struct profile *filter_samples(const struct profile *profile, const bool *keep)
{
	return copy_part(profile, keep, NULL);
}

static bool task_is_wanted(struct task task, const char *const *globs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (task_matches(task, globs[i]))
			return true;
	return count == 0;
}

struct profile *filter_threads(const struct profile *profile, const struct filter *filter)
{
	if (!filter->threads.count && !filter->processes.count)
		return NULL;
	AUTO_FREE bool *keep = xcalloc(profile->samples.count, sizeof *keep);
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		keep[i] = task_is_wanted(sample_thread(sample), filter->threads.items,
					 filter->threads.count) &&
			  task_is_wanted(sample_process(sample), filter->processes.items,
					 filter->processes.count);
	}
	return filter_samples(profile, keep);
}

/* For each location, whether it matches; NULL without patterns. */
static bool *mark(const struct profile *profile, const struct filter *filter,
		  enum filter_action action)
{
	if (!filter->patterns[action].count)
		return NULL;
	bool *matches = xcalloc(profile->locations.count, sizeof *matches);
	ARRAY_FOREACH(pattern, filter->patterns[action])
		pattern_mark(pattern, profile, matches);
	return matches;
}

static bool holds(const struct sample *sample, const bool *locations)
{
	for (uint32_t level = 0; level < sample->depth; level++)
		if (locations[sample->stack[level]])
			return true;
	return false;
}

struct profile *filter_frames(const struct profile *profile, const struct filter *filter)
{
	AUTO_FREE bool *only = mark(profile, filter, FILTER_ONLY);
	AUTO_FREE bool *except = mark(profile, filter, FILTER_EXCEPT);
	AUTO_FREE bool *focus = mark(profile, filter, FILTER_FOCUS);
	AUTO_FREE bool *ignore = mark(profile, filter, FILTER_IGNORE);
	if (!only && !except && !focus && !ignore)
		return NULL;

	AUTO_FREE bool *drop = xcalloc(profile->locations.count, sizeof *drop);
	for (size_t i = 0; i < profile->locations.count; i++) {
		drop[i] = (only && !only[i]) || (except && except[i]);
		if (only)
			only[i] = !drop[i];
	}
	AUTO_FREE bool *keep = xcalloc(profile->samples.count, sizeof *keep);
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		keep[i] = (!only || holds(sample, only)) && (!focus || holds(sample, focus)) &&
			  !(ignore && holds(sample, ignore));
	}
	return copy_part(profile, keep, drop);
}

void filter_free(struct filter *filter)
{
	free(filter->threads.items);
	free(filter->processes.items);
	for (int action = 0; action < FILTER_ACTIONS; action++) {
		ARRAY_FOREACH(pattern, filter->patterns[action])
			pattern_free(pattern);
		free(filter->patterns[action].items);
	}
}
