#include "analysis/select/filter.h"

#include "analysis/select/frames.h"
#include "common/cleanup.h"
#include "common/module_glob.h"
#include "formats/profile/copy.h"
#include "formats/profile/labels.h"

#include <string.h>

/* Only what the kept samples use is copied, so an export holds no name that was filtered out. */
static struct profile *copy_part(const struct profile *from, const bool *keep_sample,
				 const bool *drop_location, bool is_timed)
{
	AUTO_FREE uint32_t *kept = xcalloc(from->samples.count, sizeof *kept);
	size_t count = 0;
	for (size_t i = 0; i < from->samples.count; i++)
		if (keep_sample[i])
			kept[count++] = i;
	return (is_timed ? profile_copy_timed_samples : profile_copy_samples)(from, kept, count,
									      drop_location);
}

struct profile *filter_samples(const struct profile *profile, const bool *keep)
{
	return copy_part(profile, keep, NULL, false);
}

static bool entity_is_wanted(struct entity entity, const char *const *globs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (entity_matches(entity, globs[i]))
			return true;
	return count == 0;
}

bool sample_has_state(const struct sample *sample, const char *glob)
{
	if (strcmp(glob, "blocked") == 0)
		return sample_activity(sample) == ACTIVITY_BLOCKED;
	return *sample_label(sample, "state") && glob_matches(glob, sample_label(sample, "state"));
}

bool sample_has_label(const struct sample *sample, const char *key_and_glob)
{
	const char *glob = strchr(key_and_glob, '=') + 1;
	AUTO_FREE char *key = xstrndup(key_and_glob, glob - 1 - key_and_glob);
	AUTO_FREE char *value = sample_label_as_text(sample, key);
	return *value ? glob_matches(glob, value) : !*glob;
}

static bool has_wanted_labels(const struct sample *sample, const struct filter *filter)
{
	ARRAY_FOREACH(wanted, filter->labels) {
		bool has_match = false;
		ARRAY_FOREACH(other, filter->labels)
			has_match |= strncmp(*other, *wanted, strcspn(*wanted, "=") + 1) == 0 &&
				     sample_has_label(sample, *other);
		if (!has_match)
			return false;
	}
	return true;
}

static bool is_wanted(const struct sample *sample, const struct filter *filter)
{
	bool has_state = !filter->states.count;
	ARRAY_FOREACH(glob, filter->states)
		has_state |= sample_has_state(sample, *glob);
	return has_state && has_wanted_labels(sample, filter) &&
	       entity_is_wanted(sample_thread(sample), filter->threads.items,
				filter->threads.count) &&
	       entity_is_wanted(sample_process(sample), filter->processes.items,
				filter->processes.count);
}

struct profile *filter_by_labels(const struct profile *profile, const struct filter *filter)
{
	if (!filter->threads.count && !filter->processes.count && !filter->states.count &&
	    !filter->labels.count)
		return NULL;
	AUTO_FREE bool *keep = xcalloc(profile->samples.count, sizeof *keep);
	for (size_t i = 0; i < profile->samples.count; i++)
		keep[i] = is_wanted(&profile->samples.items[i], filter);
	return copy_part(profile, keep, NULL, true);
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
		drop[i] &= !is_waiter_marker(frame_function(profile, i)->name);
	}
	AUTO_FREE bool *keep = xcalloc(profile->samples.count, sizeof *keep);
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		keep[i] = (!only || holds(sample, only)) && (!focus || holds(sample, focus)) &&
			  !(ignore && holds(sample, ignore));
	}
	return copy_part(profile, keep, drop, true);
}

static bool may_match_number(const char *glob)
{
	return strchr(glob, '[') ||
	       (!glob[strspn(glob, "0123456789*?\\")] && glob[strspn(glob, "*")]);
}

bool filter_needs_ids(const struct filter *filter)
{
	bool needs_ids = false;
	ARRAY_FOREACH(glob, filter->threads)
		needs_ids |= may_match_number(*glob);
	ARRAY_FOREACH(glob, filter->processes)
		needs_ids |= may_match_number(*glob);
	ARRAY_FOREACH(label, filter->labels) {
		AUTO_FREE char *key = xstrndup(*label, strcspn(*label, "="));
		needs_ids |= label_is_id(key);
	}
	return needs_ids;
}

void filter_free(struct filter *filter)
{
	free(filter->threads.items);
	free(filter->processes.items);
	free(filter->states.items);
	free(filter->labels.items);
	for (int action = 0; action < FILTER_ACTIONS; action++) {
		ARRAY_FOREACH(pattern, filter->patterns[action])
			pattern_free(pattern);
		free(filter->patterns[action].items);
	}
}
