#include "analysis/timeline/lanes.h"

#include "analysis/select/frames.h"
#include "analysis/select/metric.h"
#include "analysis/select/ownership.h"
#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/profile/tracks.h"

#include <ctype.h>
#include <string.h>

static const char *entry_of(const struct profile *profile, const struct sample *sample,
			    const uint8_t *traits, const uint8_t *owners)
{
	uint32_t depth = depth_without_start_up(sample, traits);
	uint8_t best = best_owner(sample, depth, traits, owners);
	for (uint32_t level = depth; best > OWNER_RUNTIME && level-- > 0;)
		if (owners[sample->stack[level]] == best &&
		    !(traits[sample->stack[level]] & FRAME_MARKER))
			return frame_function(profile, sample->stack[level])->name;
	return "";
}

static void add_slices(struct lanes *lanes)
{
	const struct timeline *timeline = lanes->profile->timeline;
	for (size_t first = 0, end; first < timeline->slices.count; first = end) {
		end = track_end(timeline, lanes->track_of, first);
		struct lane *lane =
			&lanes->threads
				 .items[lanes->track_of[timeline->slices.items[first].sample]];
		lane->first = timeline->slices.items + first;
		lane->end = timeline->slices.items + end;
		for (const struct slice *slice = lane->first; slice < lane->end; slice++)
			lane->life = interval_hull(lane->life, slice->when);
	}
}

/* A profile of events has no time but that of its slices. */
static bool find_time_type(const struct profile *profile, size_t *type)
{
	return (profile_find_type(profile, "wall", type) ||
		profile_find_type(profile, METRIC_ELAPSED, type) ||
		profile_find_type(profile, METRIC_WORK, type) ||
		profile_find_type(profile, "cpu", type)) &&
	       unit_nanoseconds(profile->types.items[*type].unit);
}

static void add_samples(struct lanes *lanes)
{
	const struct profile *profile = lanes->profile;
	AUTO_FREE uint8_t *traits = frame_traits(profile), *owners = frame_owners(profile);
	AUTO_FREE int64_t *heaviest = xcalloc(lanes->threads.count, sizeof *heaviest);
	size_t type = 0;
	bool has_time = find_time_type(profile, &type);
	double unit_ns = has_time ? (double)unit_nanoseconds(profile->types.items[type].unit) : 0;
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		uint32_t track = lanes->track_of[i];
		struct lane *lane = &lanes->threads.items[track];
		lanes->activities[i] = sample_activity(sample);
		lane->time_ns[lanes->activities[i]] += (double)sample->values[type] * unit_ns;
		if (!lane->first)
			lane->life =
				interval_hull(lane->life, timeline_extent(profile->timeline, i));
		if (lane->entry && *lane->entry && sample->values[type] <= heaviest[track])
			continue;
		const char *entry = entry_of(profile, sample, traits, owners);
		if (lane->entry && !*entry)
			continue;
		heaviest[track] = sample->values[type];
		lane->thread = sample_thread(sample);
		lane->process = sample_process(sample);
		lane->command = sample_command(sample);
		lane->entry = entry;
	}
	ARRAY_FOREACH(slice, profile->timeline->slices)
		lanes->threads.items[lanes->track_of[slice->sample]].time_ns[ACTIVITY_RUNNING] +=
			has_time ? 0 : (double)interval_length(slice->when);
}

static char *without_numbers(const char *name)
{
	char *pattern = xstrdup(name), *to = pattern;
	for (const char *at = name; *at; at++)
		if (!isdigit((unsigned char)*at) || !isdigit((unsigned char)at[1]))
			*to++ = isdigit((unsigned char)*at) ? 'N' : *at;
	*to = '\0';
	return pattern;
}

static int busiest_first(const void *left, const void *right)
{
	const struct lane_group *a = left, *b = right;
	return (a->running_ns < b->running_ns) - (a->running_ns > b->running_ns)
		       ?: (a->members.items[0] > b->members.items[0]) -
				  (a->members.items[0] < b->members.items[0]);
}

static void add_groups(struct lanes *lanes)
{
	AUTO(key_set_free) struct key_set kinds = { 0 };
	ARRAY_FOREACH(lane, lanes->threads) {
		AUTO_FREE char *pattern = without_numbers(lane->thread.name);
		/* First threads all start in main, which may have no name, or not be seen. */
		bool is_first = lane->thread.id == lane->process.id;
		AUTO_FREE char *kind =
			xasprintf("%p %p %s", (const void *)lane->process.name,
				  is_first ? NULL : (const void *)lane->entry, pattern);
		size_t number = key_set_add(&kinds, kind, strlen(kind)).number;
		if (number >= lanes->groups.count)
			ARRAY_PUSH(lanes->groups,
				   (struct lane_group){ .name = xstrdup(lane->thread.name) });
		struct lane_group *group = &lanes->groups.items[number];
		ARRAY_PUSH(group->members, lane);
		group->running_ns += lane->time_ns[ACTIVITY_RUNNING];
		if (strcmp(group->name, lane->thread.name) != 0) {
			free(group->name);
			group->name = TAKE(pattern);
		}
	}
	if (lanes->groups.items)
		qsort(lanes->groups.items, lanes->groups.count, sizeof(struct lane_group),
		      busiest_first);
}

struct lanes lanes_find(const struct profile *profile)
{
	struct lanes lanes = { profile, .activities = xcalloc(profile->samples.count, 1) };
	lanes.track_of = profile_tracks(profile, &lanes.threads.count);
	lanes.threads.items = xcalloc(lanes.threads.count, sizeof(struct lane));
	add_slices(&lanes);
	add_samples(&lanes);
	add_groups(&lanes);
	return lanes;
}

void lanes_free(struct lanes *lanes)
{
	ARRAY_FOREACH(group, lanes->groups) {
		free(group->members.items);
		free(group->name);
	}
	free(lanes->groups.items);
	free(lanes->threads.items);
	free(lanes->track_of);
	free(lanes->activities);
}

int cell_at(const struct timeline *timeline, int64_t time_ns, int count)
{
	double share = (double)(time_ns - timeline->whole.start_ns) /
		       (double)interval_length(timeline->whole);
	return (int)MIN(MAX(share * count, 0), count - 1);
}

/* ACTIVITIES stands for being alive. */
static void spread(const struct timeline *timeline, struct interval when, int activity,
		   struct cell *cells, int count)
{
	double width_ns = (double)interval_length(timeline->whole) / count,
	       start_ns = (double)(when.start_ns - timeline->whole.start_ns),
	       end_ns = (double)(when.end_ns - timeline->whole.start_ns);
	for (int i = cell_at(timeline, when.start_ns, count); i < count && i * width_ns < end_ns;
	     i++)
		*(activity == ACTIVITIES ? &cells[i].alive_ns : &cells[i].time_ns[activity]) +=
			MAX(0, MIN(end_ns, (i + 1) * width_ns) - MAX(start_ns, i * width_ns));
}

void lane_add_to_cells(const struct lanes *lanes, const struct lane *lane, struct interval during,
		       struct cell *cells, int count)
{
	const struct timeline *timeline = lanes->profile->timeline;
	spread(timeline, interval_overlap(lane->life, during), ACTIVITIES, cells, count);
	for (const struct slice *slice = lane->first; slice < lane->end; slice++)
		spread(timeline, interval_overlap(slice->when, during),
		       lanes->activities[slice->sample], cells, count);
}

static int by_pid_and_start(const void *left, const void *right)
{
	const struct lifetime *a = left, *b = right;
	return (a->pid > b->pid) - (a->pid < b->pid)
		       ?: (a->when.start_ns > b->when.start_ns) -
				  (a->when.start_ns < b->when.start_ns);
}

static int by_start(const void *left, const void *right)
{
	const struct lifetime *a = left, *b = right;
	return (a->when.start_ns > b->when.start_ns) - (a->when.start_ns < b->when.start_ns)
		       ?: by_pid_and_start(a, b);
}

struct lifetime *lifetimes_to_show(const struct timeline *timeline, size_t *count)
{
	enum { BRIEF_NS = 20 * MILLISECOND_NS };
	size_t all = timeline->lifetimes.count;
	struct lifetime *list = xcalloc(all, sizeof *list);
	for (size_t i = 0; i < all; i++)
		list[i] = timeline->lifetimes.items[i];
	qsort(list, all, sizeof *list, by_pid_and_start);
	*count = 0;
	for (size_t i = 0; i < all; i++)
		if (i + 1 == all || list[i + 1].pid != list[i].pid ||
		    list[i + 1].when.start_ns - list[i].when.start_ns >= BRIEF_NS)
			list[(*count)++] = list[i];
	qsort(list, *count, sizeof *list, by_start);
	return list;
}
