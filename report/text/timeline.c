#include "report/text/timeline.h"

#include "common/cleanup.h"
#include "report/episode_text.h"
#include "report/terminal/quantity.h"
#include "report/text/header.h"
#include "report/text/rows.h"
#include "report/text/strips.h"

#include <inttypes.h>

enum { USUAL_STALLS = 8, USUAL_PHASES = 6, USUAL_AT_A_LINE = 3, INDENT = 14 };

/* An episode, and those of other threads that are the same. */
struct entry {
	const struct episode *episode;
	size_t threads;
};

typedef ARRAY(struct entry) entry_list;

static bool are_the_same(const struct episode *a, const struct episode *b)
{
	return a->kind == b->kind && a->line == b->line &&
	       interval_length(interval_overlap(a->when, b->when)) > interval_length(b->when) / 2;
}

/* Returns how many it leaves out. By default no line fills the list by itself. */
static size_t choose(const struct timeline_view *view, bool of_phases, entry_list *entries)
{
	size_t first = entries->count, left_out = 0;
	size_t most = view->top ?: of_phases ? USUAL_PHASES : USUAL_STALLS;
	ARRAY_FOREACH(episode, view->episodes.list) {
		if ((episode->kind == EPISODE_PHASE || episode->is_phase_too) != of_phases)
			continue;
		struct entry *same = NULL;
		size_t at_its_line = 0;
		for (size_t i = first; i < entries->count && most != SIZE_MAX; i++) {
			same = are_the_same(entries->items[i].episode, episode) ? &entries->items[i]
										: same;
			at_its_line += entries->items[i].episode->line == episode->line;
		}
		if (same)
			same->threads++;
		else if (entries->count - first < most &&
			 (view->top || at_its_line < USUAL_AT_A_LINE))
			ARRAY_PUSH(*entries, (struct entry){ episode, 1 });
		else
			left_out++;
	}
	return left_out;
}

static int earliest_first(const void *left, const void *right)
{
	const struct episode *a = ((const struct entry *)left)->episode,
			     *b = ((const struct entry *)right)->episode;
	return (a->when.start_ns > b->when.start_ns) - (a->when.start_ns < b->when.start_ns)
		       ?: (a > b) - (a < b);
}

static void print_entry(const struct timeline_view *view, const struct entry *entry, size_t number)
{
	const struct terminal *terminal = &view->report->terminal;
	const struct episode *episode = entry->episode;
	const struct profile *profile = view->lanes.profile;
	AUTO_FREE char *what = episode_what(profile, episode),
		       *place = episode_place(&view->episodes, episode);
	AUTO_FREE char *source =
		episode->line == NO_LINE
			? NULL
			: row_source(view->report, &view->episodes.lines.rows.items[episode->line]);
	int room =
		terminal->width - fprintf(terminal->out, "%3zu %8s  ", number,
					  quantity_of(interval_length(episode->when), "ns").text);
	room -= terminal_print(terminal, what, STYLE_BOLD, room, CUT_END);
	AUTO_FREE char *whose =
		entry->threads > 1 ? xasprintf(" in %zu threads: ", entry->threads) : NULL;
	room -= terminal_print(terminal, whose ?: ": ", STYLE_PLAIN, room, CUT_END);
	room -= terminal_print(terminal, place, STYLE_POSITION, room, CUT_START);
	if (source && *source && room > INDENT) {
		terminal_pad(terminal, 2);
		terminal_print(terminal, source, STYLE_PLAIN, MIN(room - 2, 100), CUT_END);
	}

	/* These are to be copied, so they are never cut. */
	struct entity thread = sample_thread(&profile->samples.items[episode->sample]);
	AUTO_FREE char *between = stretch_text(view->report->selection, episode->when);
	fprintf(terminal->out, "\n%*s--between %s", INDENT, "", between);
	if (view->lanes.threads.count > 1 && thread.id)
		fprintf(terminal->out, " --thread %" PRId64, thread.id);
	fputc('\n', terminal->out);
}

static void print_entries(const struct timeline_view *view, const char *heading,
			  const entry_list *entries, size_t first, size_t end, size_t left_out)
{
	const struct terminal *terminal = &view->report->terminal;
	if (first == end || !entries->items)
		return;
	fputc('\n', terminal->out);
	terminal_print(terminal, heading, STYLE_DIM, terminal->width, CUT_END);
	fputc('\n', terminal->out);
	for (size_t i = first; i < end; i++)
		print_entry(view, &entries->items[i], i + 1);
	if (left_out)
		terminal_note(terminal, NULL, "(%s more; --top 0 shows all)",
			      quantity_of((int64_t)left_out, "count").text);
}

void timeline_print_text(const struct timeline_view *view)
{
	const struct terminal *terminal = &view->report->terminal;
	report_print_header(view->report, false);
	if (!view->lanes.threads.count) {
		report_print_nothing(view->report);
		return;
	}
	entry_list entries = { 0 };
	size_t other_stalls = choose(view, false, &entries), stalls = entries.count,
	       other_phases = choose(view, true, &entries);
	if (entries.items)
		qsort(entries.items + stalls, entries.count - stalls, sizeof *entries.items,
		      earliest_first);
	size_t marked_count = entries.items ? MIN(entries.count, USUAL_STALLS + USUAL_PHASES) : 0;
	const struct episode *marked[USUAL_STALLS + USUAL_PHASES];
	for (size_t i = 0; i < marked_count; i++)
		marked[i] = entries.items[i].episode;
	strips_print(view, marked, marked_count);

	print_entries(view, "Stalls and long waits, the longest first", &entries, 0, stalls,
		      other_stalls);
	print_entries(view, "Phases", &entries, stalls, entries.count, other_phases);
	fputc('\n', terminal->out);
	terminal_note(terminal, NULL, "%s",
		      entries.count
			      ? "Give a stretch's flags to 'sleepy report', or to any other view, "
				"to see what it holds."
			      : "Nothing stands out from the threads' usual work, beyond chance.");
	free(entries.items);
}
