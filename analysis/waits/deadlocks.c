#include "analysis/waits/deadlocks.h"

#include "analysis/select/frames.h"
#include "analysis/select/ownership.h"
#include "common/cleanup.h"
#include "common/text.h"
#include "formats/profile/labels.h"
#include "formats/profile/names.h"

#include <inttypes.h>

enum { MOST_CYCLES = 8, MOST_NAMED = 8 };
#define SHORTEST_DEADLOCK_NS (100 * MILLISECOND_NS)

/* The wait in which a thread has ended, if nobody but its waker could have ended that. */
static uint32_t last_wait(const struct wait_graph *graph, uint32_t track)
{
	const struct tracks *tracks = &graph->tracks;
	const struct track *own = &tracks->list.items[track];
	for (uint32_t slice = own->end; slice > own->first;) {
		struct interval when = tracks->slices[--slice].when;
		enum wait_kind kind = slice_facts(tracks, slice)->kind;
		if (when.end_ns + 2 * tracks_slack_ns(tracks) < own->life.end_ns)
			break;
		if (!slice_is_long_wait(tracks, slice) ||
		    interval_length(when) < SHORTEST_DEADLOCK_NS)
			continue;
		bool is_certain = wait_kind_is_lock(kind) || kind == WAIT_JOIN ||
				  kind == WAIT_CHILD ||
				  (kind == WAIT_PIPE && !graph->wakers[slice].is_inferred);
		return is_certain && graph->wakers[slice].track != NO_TRACK ? slice : NO_SLICE;
	}
	return NO_SLICE;
}

static char *describe_wait(const struct wait_graph *graph, uint32_t slice)
{
	const struct tracks *tracks = &graph->tracks;
	const struct profile *profile = tracks->profile;
	const struct sample *sample = &profile->samples.items[tracks->slices[slice].sample];
	AUTO_FREE uint8_t *traits = frame_traits(profile), *owners = frame_owners(profile);
	AUTO_FREE char *place = NULL;
	if (sample->depth) {
		uint32_t location = sample->stack[own_level(sample, traits, owners)];
		const struct function *function = frame_function(profile, location);
		int64_t line = profile->locations.items[location].line;
		place = line > 0 ? xasprintf("%s:%" PRId64, text_base_name(function->file), line)
				 : name_shortened(function->name);
	}
	const char *object = sample_label(sample, LABEL_WAIT_OBJECT);
	return xasprintf(
		"thread %" PRId64 " (%s) waits at %s for thread %" PRId64 " (%s%s%s)",
		sample_thread(sample).id, sample_thread(sample).name, place ?: "an unknown place",
		tracks->list.items[graph->wakers[slice].track].tid,
		wait_kind_name(slice_facts(tracks, slice)->kind), *object ? " " : "", object);
}

/* Each of them must have waited at one time, or one has only come later. */
static void note_cycle(const struct wait_graph *graph, const uint32_t *waits, uint32_t first,
		       struct profile *to)
{
	const struct tracks *tracks = &graph->tracks;
	struct interval together = tracks->slices[waits[first]].when;
	AUTO_FREE char *text = xstrdup("");
	size_t count = 0;
	uint32_t track = first;
	do {
		together = interval_overlap(together, tracks->slices[waits[track]].when);
		if (++count <= MOST_NAMED) {
			AUTO_FREE char *before = text, *wait = describe_wait(graph, waits[track]);
			text = xasprintf("%s%s%s", before, count > 1 ? "; " : "", wait);
		}
		track = graph->wakers[waits[track]].track;
	} while (track != first);
	if (interval_length(together) >= SHORTEST_DEADLOCK_NS)
		profile_add_comment(to, COMMENT_DEADLOCK "=%s%s", text,
				    count > MOST_NAMED ? "; and so on" : "");
}

void deadlocks_note(const struct wait_graph *graph, struct profile *to)
{
	size_t count = graph->tracks.list.count, cycles = 0;
	AUTO_FREE uint32_t *waits = xcalloc(count, sizeof *waits);
	AUTO_FREE uint32_t *reached_from = xcalloc(count, sizeof *reached_from); /* Plus 1. */
	for (uint32_t track = 0; track < count; track++)
		waits[track] = last_wait(graph, track);
	for (uint32_t start = 0; start < count && cycles < MOST_CYCLES; start++) {
		uint32_t track = start;
		for (; waits[track] != NO_SLICE && !reached_from[track];
		     track = graph->wakers[waits[track]].track)
			reached_from[track] = start + 1;
		if (reached_from[track] == start + 1) {
			note_cycle(graph, waits, track, to);
			cycles++;
		}
	}
}
