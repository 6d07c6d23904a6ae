#include "report/html/timeline.h"

#include "analysis/timeline/lanes.h"
#include "analysis/waits/graph.h"
#include "common/cleanup.h"
#include "formats/profile/placement.h"
#include "report/episode_text.h"
#include "report/html/threads.h"

#include <inttypes.h>
#include <stdio.h>

enum { GRAINS_PER_PERIOD = 4, MOST_EPISODES = 200 };

static int64_t grain_of(const struct timeline *timeline)
{
	return MAX(timeline->period_ns / GRAINS_PER_PERIOD, 1);
}

static int64_t in_grains(const struct timeline *timeline, int64_t time_ns)
{
	return (time_ns - timeline->whole.start_ns + grain_of(timeline) / 2) / grain_of(timeline);
}

static void append_integer(json_t *array, int64_t value)
{
	json_array_append_new(array, json_integer(value));
}

/* As text: a million of them would outweigh all else as values. */
static json_t *slices_json(const struct timeline *timeline, const uint32_t *number_of)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);
	if (!out)
		return json_string("");
	int64_t last_end = 0;
	ARRAY_FOREACH(slice, timeline->slices) {
		int64_t start = in_grains(timeline, slice->when.start_ns),
			end = MAX(in_grains(timeline, slice->when.end_ns), start + 1);
		fprintf(out, "%s%" PRIu32 ",%" PRId64 ",%" PRId64,
			slice > timeline->slices.items ? "," : "", number_of[slice->sample],
			start - last_end,
			2 * MIN(end - start, INT64_MAX / 4) + !!(slice->flags & SLICE_COARSE));
		last_end = end;
	}
	fclose(out);
	return json_stringn_nocheck(text, size);
}

static json_t *placement_json(const struct profile *profile, const uint32_t *number_of)
{
	const struct timeline *timeline = profile->timeline;
	AUTO_FREE uint32_t *guides = placement_guides(profile);
	json_t *followers = json_array();
	for (size_t i = 0; i < profile->samples.count; i++) {
		if (guides[i] == i)
			continue;
		struct interval extent = timeline_extent(timeline, i);
		int64_t start = in_grains(timeline, extent.start_ns);
		append_integer(followers, number_of[i]);
		append_integer(followers,
			       guides[i] == NO_GUIDE ? -1 : (int64_t)number_of[guides[i]]);
		append_integer(followers, start);
		append_integer(followers, MAX(in_grains(timeline, extent.end_ns), start + 1));
	}
	return json_pack("{so so}", "slices", slices_json(timeline, number_of), "followers",
			 followers);
}

/* Shares are of the samples that the filters of frames have left out too. */
static json_t *base_json(const struct profile *profile, const uint32_t *thread_of)
{
	AUTO_FREE uint32_t *number_of = xcalloc(profile->samples.count, sizeof *number_of);
	json_t *threads = json_array(), *values = json_array();
	for (size_t i = 0; i < profile->samples.count; i++) {
		number_of[i] = i;
		append_integer(threads, thread_of[i]);
	}
	for (size_t type = 0; type < profile->types.count; type++) {
		json_t *list = json_array();
		ARRAY_FOREACH(sample, profile->samples)
			append_integer(list, sample->values[type]);
		json_array_append_new(values, list);
	}
	return json_pack("{so so so}", "placement", placement_json(profile, number_of), "threads",
			 threads, "values", values);
}

/* With what it waits on, if that is known. The caller frees it. */
static char *state_text(const struct sample *sample)
{
	const char *state = sample_label(sample, "state"),
		   *kind = sample_label(sample, LABEL_WAIT_KIND),
		   *object = sample_label(sample, LABEL_WAIT_OBJECT);
	if (!*kind)
		return xstrdup(*state ? state : "running");
	return xasprintf("%s (%s%s%s)", state, kind, *object ? " " : "", object);
}

static void add_states(json_t *data, const struct page *page, const struct profile *profile)
{
	AUTO(key_set_free) struct key_set known = { 0 };
	json_t *states = json_object_get(data, "states"),
	       *state_of = json_object_get(data, "stateOf");
	size_t first_state = json_array_size(states), first_stack = json_array_size(state_of);
	AUTO_FREE uint32_t *numbers = xcalloc(profile->samples.count, sizeof *numbers);
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		const char *identity[] = { sample_label(sample, "state"),
					   sample_label(sample, LABEL_WAIT_KIND),
					   sample_label(sample, LABEL_WAIT_OBJECT) };
		struct key key = key_set_add(&known, identity, sizeof identity);
		AUTO_FREE char *name = key.is_new ? state_text(sample) : NULL;
		if (name)
			json_array_append_new(states,
					      json_pack("{so si}", "name", page_text(name),
							"activity", sample_activity(sample)));
		numbers[page->stack_of[i] - first_stack] = first_state + key.number;
	}
	for (size_t i = 0; i < profile->samples.count; i++)
		append_integer(state_of, numbers[i]);
}

/* Two numbers for each wait whose other side is known: the slices since the last, and its lane. */
static void add_other_sides(json_t *data, const struct profile *profile, const uint32_t *place_of)
{
	AUTO(wait_graph_free) struct wait_graph graph = wait_graph_create(profile);
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);
	if (!out)
		return;
	for (uint32_t slice = 0, last = 0; slice < graph.tracks.slice_count; slice++) {
		struct interval when = graph.tracks.slices[slice].when;
		uint32_t other =
			wait_graph_cause(&graph, slice, when.start_ns + interval_length(when) / 2)
				.direct;
		if (other == NO_SLICE)
			continue;
		fprintf(out, "%s%" PRIu32 ",%" PRIu32, ftell(out) ? "," : "", slice - last,
			place_of[slice_track(&graph.tracks, other)]);
		last = slice;
	}
	fclose(out);
	json_object_set_new(data, "otherSides", json_stringn_nocheck(text, size));
}

/* Alike threads stay together. Returns each track's place in the list, for the caller to free. */
static uint32_t *add_lanes(json_t *data, const struct lanes *lanes, const uint32_t *thread_of)
{
	const struct profile *profile = lanes->profile;
	uint32_t *place_of = xcalloc(lanes->threads.count, sizeof *place_of);
	json_t *list = json_array();
	ARRAY_FOREACH(group, lanes->groups) {
		ARRAY_FOREACH(member, group->members) {
			const struct lane *lane = *member;
			size_t first =
				lane->first ? lane->first - profile->timeline->slices.items : 0;
			AUTO_FREE char *label = entity_label("", lane->thread);
			place_of[lane - lanes->threads.items] = json_array_size(list);
			json_array_append_new(
				list,
				json_pack("{so so sI sI s[]}", "label", page_text(label), "command",
					  page_text(lane->command), "first", (json_int_t)first,
					  "end", (json_int_t)first + (lane->end - lane->first),
					  "threads"));
		}
	}
	AUTO(key_set_free) struct key_set listed = { 0 };
	for (size_t i = 0; i < profile->samples.count; i++)
		if (key_set_add(&listed, &thread_of[i], sizeof *thread_of).is_new)
			append_integer(
				json_object_get(json_array_get(list, place_of[lanes->track_of[i]]),
						"threads"),
				thread_of[i]);
	json_object_set_new(data, "lanes", list);
	return place_of;
}

static void add_episodes(json_t *data, const struct lanes *lanes, const uint32_t *place_of)
{
	const struct profile *profile = lanes->profile;
	AUTO(episodes_free) struct episodes episodes = episodes_find(profile);
	json_t *list = json_array();
	for (size_t i = 0; i < MIN(episodes.list.count, MOST_EPISODES); i++) {
		const struct episode *episode = &episodes.list.items[i];
		AUTO_FREE char *what = episode_what(profile, episode),
			       *place = episode_place(&episodes, episode);
		json_array_append_new(
			list,
			json_pack("{so so sb sI sI sI}", "what", page_text(what), "place",
				  page_text(place), "isPhase",
				  episode->kind == EPISODE_PHASE || episode->is_phase_too, "lane",
				  (json_int_t)place_of[lanes->track_of[episode->sample]], "start",
				  (json_int_t)in_grains(profile->timeline, episode->when.start_ns),
				  "end",
				  (json_int_t)in_grains(profile->timeline, episode->when.end_ns)));
	}
	json_object_set_new(data, "episodes", list);
}

void page_add_timeline(struct page *page, const struct selection *selection,
		       const uint32_t *thread_of_base, const uint32_t *thread_of_shown)
{
	const struct profile *profile = selection->profile;
	const struct timeline *timeline = profile->timeline;
	bool shows_clock = profile->start_unix_ns &&
			   (selection->provenance.is_store || profile_comment(profile, "service"));
	json_t *data = json_pack(
		"{sI sI sI sI sI sI so so}", "grainNs", (json_int_t)grain_of(timeline), "lengthNs",
		(json_int_t)interval_length(timeline->whole), "offsetNs",
		(json_int_t)(timeline->whole.start_ns - timeline->origin_ns), "periodNs",
		(json_int_t)timeline->period_ns, "stepNs", (json_int_t)timeline->step_ns, "unixMs",
		(json_int_t)(shows_clock ? timeline->whole.start_ns / MILLISECOND_NS : 0),
		"placement", placement_json(profile, page->stack_of), "base",
		profile == selection->threads ? json_null()
					      : base_json(selection->threads, thread_of_base));
	json_object_update_new(data, json_pack("{s[] s[] s[] ss}", "states", "stateOf", "layers",
					       "otherSides", ""));
	add_states(data, page, profile);
	AUTO(lanes_free) struct lanes lanes = lanes_find(profile);
	AUTO_FREE uint32_t *place_of = add_lanes(data, &lanes, thread_of_shown);
	add_episodes(data, &lanes, place_of);
	if (lanes.threads.count > 1 && !selection->recorded)
		add_other_sides(data, profile, place_of);
	json_object_set_new(page->data, "timeline", data);
}

void page_add_timeline_layer(struct page *page, const struct profile *profile, bool is_path)
{
	json_t *data = json_object_get(page->data, "timeline"),
	       *placement = placement_json(profile, page->stack_of);
	json_object_set_new(placement, "isPath", json_boolean(is_path));
	json_array_append_new(json_object_get(data, "layers"), placement);
	add_states(data, page, profile);
}
