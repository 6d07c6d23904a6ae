#include "report/text/strips.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "formats/profile/memory_chart.h"
#include "report/terminal/command_text.h"
#include "report/terminal/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum {
	USUAL_WIDTH = 100, /* In a pipe. */
	MOST_CELLS = 160,
	LEAST_CELLS = 10,
	USUAL_GROUPS = 10,
	USUAL_PROCESSES = 24,
	LENGTH_COLUMNS = 9,
	LEAST_TICK_DISTANCE = 10,
};

struct strips {
	const struct timeline_view *view;
	const struct terminal *terminal;
	const struct timeline *timeline;
	int label_columns, cell_count;
};

static const char *bar_of(const struct terminal *terminal, double share)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const plain[] = { ":", ":", "+", "+", "+", "#", "#", "#" };
	const size_t heights = COUNT_OF(bars);
	size_t height = MIN((size_t)(share * (double)heights), heights - 1);
	return terminal_glyph(terminal, bars[height], plain[height]);
}

static const char *glyph_of(const struct terminal *terminal, struct cell cell)
{
	double running = cell.time_ns[ACTIVITY_RUNNING], runnable = cell.time_ns[ACTIVITY_RUNNABLE],
	       blocked = cell.time_ns[ACTIVITY_BLOCKED];
	if (cell.alive_ns <= 0)
		return " ";
	if (runnable > running && runnable > cell.alive_ns / 4)
		return runnable_mark(terminal);
	if (running > 0 && (running > cell.alive_ns / 32 || blocked <= 0))
		return bar_of(terminal, running / cell.alive_ns);
	return blocked > 0 ? terminal_glyph(terminal, "·", ".")
			   : terminal_glyph(terminal, "╌", "-");
}

static void print_label(const struct strips *strips, const char *label, enum style style)
{
	terminal_pad(strips->terminal, strips->label_columns + 1 -
					       terminal_print(strips->terminal, label, style,
							      strips->label_columns, CUT_END));
}

static void print_cells(const struct strips *strips, const struct cell *cells, const char *tail)
{
	int count = strips->cell_count;
	while (!tail && count && cells[count - 1].alive_ns <= 0)
		count--;
	fputs(terminal_style(strips->terminal, STYLE_BAR), strips->terminal->out);
	for (int i = 0; i < count; i++)
		fputs(glyph_of(strips->terminal, cells[i]), strips->terminal->out);
	fprintf(strips->terminal->out, "%s%*s\n", terminal_style(strips->terminal, STYLE_PLAIN),
		tail ? LENGTH_COLUMNS : 0, tail ?: "");
}

/* Round numbers of seconds, or of the clock's larger units. */
static int64_t tick_distance_ns(const struct strips *strips, bool shows_clock)
{
	static const int clock_seconds[] = { 1,	  2,   5,    10,   15,	 30,	60,    120,
					     300, 600, 1800, 3600, 7200, 21600, 43200, 86400 };
	double least_ns = (double)interval_length(strips->timeline->whole) / strips->cell_count *
			  (LEAST_TICK_DISTANCE + 4 * shows_clock);
	for (size_t i = 0; shows_clock && least_ns > SECOND_NS / 2.0 && i < COUNT_OF(clock_seconds);
	     i++)
		if ((double)(clock_seconds[i] * SECOND_NS) >= least_ns)
			return clock_seconds[i] * SECOND_NS;
	int64_t unit_ns = shows_clock && least_ns > SECOND_NS ? 86400 * SECOND_NS : MILLISECOND_NS;
	double power = pow(10, floor(log10(fmax(least_ns / (double)unit_ns, 1)))),
	       ratio = least_ns / (double)unit_ns / power;
	return (int64_t)fmin(power *
				     (ratio <= 1   ? 1
				      : ratio <= 2 ? 2
				      : ratio <= 5 ? 5
						   : 10) *
				     (double)unit_ns,
			     (double)(INT64_MAX / 4));
}

static void name_tick(const struct strips *strips, int64_t time_ns, int64_t distance_ns,
		      bool shows_clock, char *text, size_t size)
{
	if (!shows_clock) {
		snprintf(text, size, "%.10g s",
			 (double)(time_ns - strips->timeline->origin_ns) / SECOND_NS);
		return;
	}
	struct tm date = { 0 };
	localtime_r(&(time_t){ time_ns / SECOND_NS }, &date);
	size_t length =
		strftime(text, size, distance_ns < 3600 * SECOND_NS ? "%T" : "%m-%d %R", &date);
	if (distance_ns < SECOND_NS)
		snprintf(text + length, size - length, ".%03d",
			 (int)(time_ns % SECOND_NS / MILLISECOND_NS));
}

static void print_axis(const struct strips *strips, const char *label)
{
	bool shows_clock = strips->view->report->selection->provenance.is_store;
	struct interval whole = strips->timeline->whole;
	int64_t distance_ns = tick_distance_ns(strips, shows_clock),
		zero_ns = shows_clock ? 0 : strips->timeline->origin_ns;
	print_label(strips, label, STYLE_DIM);
	int used = 0;
	for (int64_t time_ns = zero_ns + (whole.start_ns - zero_ns + distance_ns - 1) /
						 distance_ns * distance_ns;
	     time_ns < whole.end_ns; time_ns += distance_ns) {
		char text[64] = "|";
		name_tick(strips, time_ns, distance_ns, shows_clock, text + 1, sizeof text - 1);
		int at = cell_at(strips->timeline, time_ns, strips->cell_count);
		if (at < used || at + (int)strlen(text) > strips->cell_count)
			continue;
		terminal_pad(strips->terminal, at - used);
		used = at + terminal_print(strips->terminal, text, STYLE_DIM, UNLIMITED, CUT_END);
	}
	fputc('\n', strips->terminal->out);
}

static bool is_member(const struct lanes *lanes, const struct lane_group *group, uint32_t sample)
{
	ARRAY_FOREACH(member, group->members)
		if (*member == &lanes->threads.items[lanes->track_of[sample]])
			return true;
	return false;
}

static void print_marks(const struct strips *strips, const struct lane_group *group,
			const struct episode *const *marked, size_t count)
{
	char line[MOST_CELLS + 32];
	memset(line, ' ', sizeof line);
	int end = 0;
	for (size_t i = 0; i < count; i++) {
		char mark[24];
		int at = cell_at(strips->timeline, marked[i]->when.start_ns, strips->cell_count),
		    length = snprintf(mark, sizeof mark, "^%zu", i + 1);
		if (!is_member(&strips->view->lanes, group, marked[i]->sample) ||
		    memcmp(line + at, "                        ", length) != 0)
			continue;
		memcpy(line + at, mark, length);
		end = MAX(end, at + length);
	}
	if (!end)
		return;
	line[end] = '\0';
	terminal_pad(strips->terminal, strips->label_columns + 1);
	terminal_print(strips->terminal, line, STYLE_BOLD, strips->cell_count + LENGTH_COLUMNS,
		       CUT_END);
	fputc('\n', strips->terminal->out);
}

static char *label_of_group(const struct strips *strips, const struct lane_group *group)
{
	const struct lane *lane = group->members.items[0];
	const char *name = *group->name ? group->name : "all";
	bool is_first = lane->thread.id == lane->process.id;
	/* A thread that has no name of its own has its program's, cut to the kernel's length. */
	bool is_named = strncmp(name, lane->process.name, strlen(name)) != 0;
	AUTO_FREE char *whose = is_named && strips->view->process_count > 1
					? xasprintf("%s: ", lane->process.name)
					: NULL;
	AUTO_FREE char *what = !is_named && !is_first && *lane->entry
				       ? xasprintf("%s: %s", name, lane->entry)
				       : xasprintf("%s%s", whose ?: "", name);
	if (group->members.count > 1)
		return xasprintf("%zu%s %s", group->members.count,
				 terminal_glyph(strips->terminal, "×", "x"), what);
	return lane->thread.id ? xasprintf("%s %" PRId64, what, lane->thread.id) : TAKE(what);
}

static void print_more(const struct strips *strips, size_t count, const char *what)
{
	if (count)
		terminal_note(strips->terminal, NULL, "(%s more, %s; --top 0 shows all)",
			      quantity_of((int64_t)count, "count").text, what);
}

static bool has_mark(const struct lanes *lanes, const struct lane_group *group,
		     const struct episode *const *marked, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (is_member(lanes, group, marked[i]->sample))
			return true;
	return false;
}

static void print_groups(const struct strips *strips, const struct episode *const *marked,
			 size_t count)
{
	const struct lanes *lanes = &strips->view->lanes;
	size_t left_out = 0;
	print_axis(strips, "threads");
	ARRAY_FOREACH(group, lanes->groups) {
		if ((size_t)(group - lanes->groups.items) >= (strips->view->top ?: USUAL_GROUPS) &&
		    !has_mark(lanes, group, marked, count)) {
			left_out += group->members.count;
			continue;
		}
		struct cell cells[MOST_CELLS] = { 0 };
		ARRAY_FOREACH(member, group->members)
			lane_add_to_cells(lanes, *member, strips->timeline->whole, cells,
					  strips->cell_count);
		AUTO_FREE char *label = label_of_group(strips, group);
		print_label(strips, label, STYLE_PLAIN);
		print_cells(strips, cells, NULL);
		print_marks(strips, group, marked, count);
	}
	print_more(strips, left_out, "less busy");
}

/* A process is as busy as one thread can be once its threads together are. */
static void print_process(const struct strips *strips, const struct lifetime *process,
			  const char *label)
{
	const struct lanes *lanes = &strips->view->lanes;
	struct cell cells[MOST_CELLS] = { 0 }, life[MOST_CELLS] = { 0 };
	ARRAY_FOREACH(lane, lanes->threads)
		if (lane->process.id == process->pid)
			lane_add_to_cells(lanes, lane, process->when, cells, strips->cell_count);
	lane_add_to_cells(lanes, &(struct lane){ .life = process->when }, process->when, life,
			  strips->cell_count);
	for (int i = 0; i < strips->cell_count; i++)
		cells[i].alive_ns = life[i].alive_ns;
	print_label(strips, label, STYLE_PLAIN);
	print_cells(strips, cells, quantity_of(interval_length(process->when), "ns").text);
}

static int longest_first(const void *left, const void *right)
{
	const struct lifetime *a = *(const struct lifetime *const *)left,
			      *b = *(const struct lifetime *const *)right;
	int64_t first = interval_length(a->when), second = interval_length(b->when);
	return (first < second) - (first > second) ?: (a > b) - (a < b);
}

static int in_order(const void *left, const void *right)
{
	const struct lifetime *a = *(const struct lifetime *const *)left,
			      *b = *(const struct lifetime *const *)right;
	return (a > b) - (a < b);
}

static void print_processes(const struct strips *strips)
{
	const struct timeline_view *view = strips->view;
	AUTO_FREE const struct lifetime **shown = xcalloc(view->process_count, sizeof *shown);
	for (size_t i = 0; i < view->process_count; i++)
		shown[i] = &view->processes[i];
	size_t count = MIN(view->process_count, view->top ?: USUAL_PROCESSES);
	qsort(shown, view->process_count, sizeof *shown, longest_first);
	qsort(shown, count, sizeof *shown, in_order);

	AUTO_FREE char **labels = xcalloc(count, sizeof *labels);
	for (size_t i = 0; i < count; i++)
		labels[i] = xstrdup(*shown[i]->command ? shown[i]->command : shown[i]->program);
	commands_shorten(strips->terminal, labels, count, strips->label_columns);
	print_axis(strips, "processes");
	for (size_t i = 0; i < count; i++) {
		print_process(strips, shown[i], labels[i]);
		free(labels[i]);
	}
	print_more(strips, view->process_count - count, "briefer");
	fputc('\n', strips->terminal->out);
}

static int64_t bytes_of(struct memory_level level, bool is_heap)
{
	return is_heap ? level.heap : level.resident;
}

/* Each strip is as high as its own peak, which stands after it. */
static void print_level(const struct strips *strips, const struct memory_level *levels,
			bool is_heap)
{
	const struct terminal *terminal = strips->terminal;
	int64_t most = 0;
	for (int i = 0; i < strips->cell_count; i++)
		most = MAX(most, bytes_of(levels[i], is_heap));
	print_label(strips, is_heap ? "heap" : "resident", STYLE_PLAIN);
	fputs(terminal_style(terminal, STYLE_BAR), terminal->out);
	for (int i = 0; i < strips->cell_count; i++) {
		int64_t bytes = bytes_of(levels[i], is_heap);
		fputs(bytes ? bar_of(terminal, (double)bytes / (double)most) : " ", terminal->out);
	}
	fprintf(terminal->out, "%s%*s\n", terminal_style(terminal, STYLE_PLAIN), LENGTH_COLUMNS,
		quantity_of(most, "bytes").text);
}

static void print_memory(const struct strips *strips)
{
	AUTO_FREE struct memory_level *levels =
		profile_memory_levels(strips->view->lanes.profile, strips->cell_count);
	if (!levels)
		return;
	print_axis(strips, "memory");
	print_level(strips, levels, true);
	print_level(strips, levels, false);
	fputc('\n', strips->terminal->out);
}

static int widest_label(const struct strips *strips)
{
	int columns = text_columns("processes");
	const struct timeline_view *view = strips->view;
	for (size_t i = 0; view->process_count > 1 && i < view->process_count; i++)
		columns = MAX(columns, text_columns(view->processes[i].command));
	ARRAY_FOREACH(group, view->lanes.groups) {
		AUTO_FREE char *label = label_of_group(strips, group);
		columns = MAX(columns, text_columns(label));
	}
	return columns + 1;
}

void strips_print(const struct timeline_view *view, const struct episode *const *marked,
		  size_t count)
{
	const struct terminal *terminal = &view->report->terminal;
	struct strips strips = { view, terminal, view->lanes.profile->timeline, 0, 0 };
	int width = terminal->width == UNLIMITED ? USUAL_WIDTH : terminal->width;
	bool has_processes = view->process_count > 1,
	     has_tails =
		     has_processes || profile_comment(view->lanes.profile, COMMENT_MEMORY_CHART);
	strips.label_columns = MIN(widest_label(&strips), width * 3 / 8);
	strips.cell_count =
		MIN(MAX(width - strips.label_columns - 1 - (has_tails ? LENGTH_COLUMNS : 2),
			LEAST_CELLS),
		    MOST_CELLS);
	print_memory(&strips);
	if (has_processes)
		print_processes(&strips);
	print_groups(&strips, marked, count);
	fputc('\n', terminal->out);
	terminal_note(terminal, NULL, "%s computing  %s waiting for a CPU  %s blocked  %s not seen",
		      terminal_glyph(terminal, "▁▄█", ":+#"), runnable_mark(terminal),
		      terminal_glyph(terminal, "·", "."), terminal_glyph(terminal, "╌", "-"));
}
