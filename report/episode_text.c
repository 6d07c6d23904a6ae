#include "report/episode_text.h"

#include "common/cleanup.h"
#include "common/parse_time.h"
#include "formats/profile/address.h"
#include "formats/profile/labels.h"
#include "formats/profile/names.h"
#include "report/terminal/quantity.h"

char *stretch_text(const struct selection *selection, struct interval when)
{
	/* A store's start moves with retention, and with the range that is asked for. */
	if (selection->provenance.is_store)
		return xasprintf("%s,%s", moment_text(when.start_ns).text,
				 moment_text(when.end_ns).text);
	int64_t origin_ns = selection->loaded->timeline->origin_ns;
	return xasprintf("%.3f,%.3f", (double)(when.start_ns - origin_ns) / SECOND_NS,
			 (double)(when.end_ns - origin_ns) / SECOND_NS);
}

char *episode_place(const struct episodes *episodes, const struct episode *episode)
{
	if (episode->line == NO_LINE)
		return xstrdup("an unknown place");
	const struct row *row = &episodes->lines.rows.items[episode->line];
	AUTO_FREE char *name = name_shortened(row->function), *position = row_position(row);
	if (*position && !row->line && is_address_name(row->function))
		return TAKE(position);
	return xasprintf("%s%s%s", name, *position ? ", " : "", position);
}

char *episode_what(const struct profile *profile, const struct episode *episode)
{
	if (episode->kind == EPISODE_WAIT)
		return xasprintf("wait in %s",
				 sample_label(&profile->samples.items[episode->sample], "state"));
	return xstrdup(episode->kind == EPISODE_STARVED ? "wait for a CPU"
							: episode_kind_name(episode->kind));
}

/* A thread that waits for work, or for its children, holds nothing up. */
static bool is_stall(const struct profile *profile, const struct idle_threads *idle,
		     const struct episode *episode)
{
	const struct sample *sample = &profile->samples.items[episode->sample];
	return episode->kind != EPISODE_PHASE && !episode->is_usual_wait &&
	       !episode->is_phase_too &&
	       !(episode->kind == EPISODE_WAIT && idle_threads_hold(idle, sample));
}

char *stall_sentence(const struct report *report)
{
	const struct profile *recorded = report->selection->recorded,
			     *profile = recorded ?: report->selection->profile;
	struct metric wall;
	struct error unused;
	if (!profile->timeline || (recorded && !metric_select(recorded, NULL, &wall, &unused)))
		return NULL;
	AUTO(idle_threads_free)
	struct idle_threads idle =
		recorded ? idle_threads_find(recorded, &wall) : (struct idle_threads){ 0 };
	AUTO(episodes_free) struct episodes episodes = episodes_find(profile);
	const struct episode *longest = NULL;
	int64_t others = -1;
	ARRAY_FOREACH(episode, episodes.list) {
		if (!is_stall(profile, recorded ? &idle : &report->idle, episode))
			continue;
		longest = longest ?: episode;
		others++;
	}
	if (!longest)
		return NULL;
	AUTO_FREE char *place = episode_place(&episodes, longest);
	AUTO_FREE char *more =
		others ? xasprintf(", and %s more", quantity_of(others, "count").text) : NULL;
	return xasprintf("%s %sin %s%s; see 'sleepy timeline'",
			 quantity_of(interval_length(longest->when), "ns").text,
			 longest->kind == EPISODE_STARVED ? "without a CPU " : "", place,
			 more ?: "");
}
