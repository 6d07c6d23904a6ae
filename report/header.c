#include "report/header.h"

#include "analysis/quality.h"
#include "analysis/select/ownership.h"
#include "analysis/waits/deadlocks.h"
#include "common/cleanup.h"
#include "common/jit_runtimes.h"
#include "common/protocol/markers.h"
#include "common/text.h"
#include "formats/profile/heap.h"
#include "formats/profile/labels.h"
#include "report/terminal/quantity.h"

#include <fnmatch.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

enum {
	FEW_SAMPLES = 100, /* Below this, margins reach ten points. */
	MOST_WARNINGS = 5,
	NOTABLE_PERCENT = 10, /* Of time in code without lines, or waiting for a CPU. */
};
static const double NOTABLE_GAP_PERCENT = 0.5, ROUGH_HEAP = 0.2;

PRINTF_LIKE(4)
static void add(struct header *header, enum header_kind kind, const char *label, const char *format,
		...)
{
	va_list arguments;
	va_start(arguments, format);
	struct header_line line = { kind, label, xvasprintf(format, arguments) };
	va_end(arguments);
	ARRAY_PUSH(header->lines, line);
}

static void add_command(struct header *header, const struct profile *profile)
{
	header->command = profile_comment(profile, "command");
	size_t others = 0;
	ARRAY_FOREACH(comment, profile->comments) {
		const char *other = comment_value(*comment, "command");
		others += other && other != header->command;
	}
	if (others)
		snprintf(header->other_commands, sizeof header->other_commands, " (and %zu more)",
			 others);
}

static void add_period(struct header *header, const struct report *report)
{
	const struct selection *selection = report->selection;
	size_t windows = selection->provenance.files.count, services = 0;
	ARRAY_FOREACH(comment, selection->loaded->comments)
		services += comment_value(*comment, "service") != NULL;
	const char *first = profile_comment(selection->loaded, "service");
	AUTO_FREE char *period = selection_period(selection);
	AUTO_FREE char *whose = services > 1
					? xasprintf(" of %zu services; --service chooses", services)
					: xasprintf("%s%s", first ? " of " : "", first ?: "");
	add(header, HEADER_FACT, "Period", "%s, %s window%s%s", period,
	    quantity_of((int64_t)windows, "count").text, windows == 1 ? "" : "s", whose);
}

static void add_timeline(struct header *header, const struct report *report)
{
	const struct selection *selection = report->selection;
	const struct timeline *timeline = selection->loaded->timeline;
	if (profile_comment(selection->loaded, COMMENT_IDS))
		add(header, HEADER_FACT, "Timeline",
		    "none, and threads only by name: so long a range is read from sums");
	else if (selection->loaded->thinning > 0)
		add(header, HEADER_NOTE, "Timeline",
		    "it has kept one observation in %.0f here, to stay within its budget; margins "
		    "allow for that",
		    ceil(selection->loaded->thinning));
	else if (timeline && timeline->step_ns)
		add(header, HEADER_FACT, "Timeline",
		    "coarsened to steps of %s, to stay within its budget",
		    quantity_of(timeline->step_ns, "ns").text);
}

static void add_polls(struct header *header, const struct report *report)
{
	long long most_ms = 0;
	ARRAY_FOREACH(comment, report->selection->loaded->comments)
		most_ms = MAX(most_ms, atoll(comment_value(*comment, COMMENT_POLL_MS) ?: ""));
	if (most_ms > 0 && most_ms < INT32_MAX && metric_holds_waits(report->metric.name))
		add(header, HEADER_FACT, "Polls",
		    "about %s apart for each of many threads, to stay cheap; margins allow for "
		    "that, and --poll-budget buys more",
		    quantity_of(most_ms * MILLISECOND_NS, "ns").text);
}

static void add_totals(struct header *header, const struct report *report)
{
	const struct metric *metric = &report->selection->metric;
	int64_t duration_ns = report->selection->loaded->duration_ns;
	const char *stretch = report->selection->stretch;
	if (duration_ns)
		add(header, HEADER_FACT, "Duration", "%s%s%s",
		    quantity_of(duration_ns, "nanoseconds").text, stretch ? ", --between " : "",
		    stretch ?: "");
	char beside[64] = "", count[64] = "";
	if (metric->is_heap && metric->total > 0)
		snprintf(beside, sizeof beside, " (within %.0f%%)",
			 ceil(100 * metric_total_margin(metric)));
	if (metric->companion)
		snprintf(beside, sizeof beside, ", %s %s",
			 quantity_of(metric->companion_total, metric->unit).text,
			 metric->companion);
	if (metric->observations >= 0 && strcmp(metric->name, "samples") != 0)
		snprintf(count, sizeof count, ", from %s sample%s",
			 quantity_of(metric->observations, "count").text,
			 metric->observations == 1 ? "" : "s");
	if (metric->has_calls && !metric_is_calls(metric))
		snprintf(count, sizeof count, ", in %s call%s, counted exactly",
			 quantity_of(metric->calls_total, "count").text,
			 metric->calls_total == 1 ? "" : "s");
	add(header, HEADER_FACT, "Total", "%s %s%s%s",
	    quantity_of(metric->total, metric->unit).text, metric->name, beside, count);
}

static bool has_several_processes(const struct profile *profile)
{
	int64_t first = profile->samples.count ? sample_process(profile->samples.items).id : 0;
	ARRAY_FOREACH(sample, profile->samples)
		if (sample_process(sample).id != first)
			return true;
	return profile_comment(profile, COMMENT_IDS);
}

static int64_t total_of(const struct profile *profile, size_t type)
{
	int64_t total = 0;
	ARRAY_FOREACH(sample, profile->samples)
		total += sample->values[type];
	return total;
}

static void add_memory(struct header *header, const struct report *report)
{
	enum { UNSEEN_FACTOR = 2, USUAL_REST = 32 << 20 };
	const struct profile *profile = selection_recorded(report->selection);
	int64_t resident = profile_peak_resident(profile);
	if (resident)
		add(header, HEADER_FACT, "Resident", "%s at the peak%s",
		    quantity_of(resident, "bytes").text,
		    has_several_processes(profile) ? " of the largest process" : "");
	size_t first;
	if (!profile_find_heap(profile, &first))
		return;
	int64_t peak = total_of(profile, first + HEAP_PEAK_SPACE);
	add(header, HEADER_FACT, "Heap", "%s in use at the end, %s at the peak, %s allocated%s",
	    quantity_of(total_of(profile, first + HEAP_INUSE_SPACE), "bytes").text,
	    quantity_of(peak, "bytes").text,
	    quantity_of(total_of(profile, first + HEAP_ALLOC_SPACE), "bytes").text,
	    report->metric.is_heap ? "" : "; --metric " TYPE_INUSE_SPACE " has the lines");
	if (report->metric.is_heap && (resident - USUAL_REST) / UNSEEN_FACTOR > peak)
		add(header, HEADER_NOTE, "Unseen",
		    "far more was resident than this heap. It may be static data, stacks, mapped "
		    "files, memory that the allocator keeps, or an allocator inside the program");
}

static void add_meaning(struct header *header, const struct report *report)
{
	const char *no_pace = report->selection->no_pace;
	if (strcmp(report->metric.name, METRIC_ELAPSED) == 0)
		add(header, HEADER_FACT, "Shares",
		    "of the run's own time, on the lines that it was waiting for in any thread; "
		    "--metric wall adds up all threads");
	else if (strcmp(report->metric.name, METRIC_WORK) == 0)
		add(header, HEADER_FACT, "Shares",
		    "of the time of threads with work in hand%s%s. A wait counts for its cause, "
		    "and "
		    "waiting for work is left out; --metric wall has all",
		    no_pace ? ", since " : "", no_pace ?: "");
}

static bool has_several_names(const struct profile *profile)
{
	ARRAY_FOREACH(sample, profile->samples)
		if (strcmp(sample_thread(sample).name,
			   sample_thread(profile->samples.items).name) != 0)
			return true;
	return false;
}

static void add_path(struct header *header, const struct report *report)
{
	enum { MOST_NAMED = 4, LEAST_PERCENT = 3 };
	if (strcmp(report->metric.name, METRIC_ELAPSED) != 0 ||
	    !has_several_names(selection_recorded(report->selection)))
		return;
	AUTO(ranking_free)
	struct ranking threads = ranking_compute(
		report->selection->threads, &report->metric,
		&(struct ranking_options){ .grouping = GROUP_BY_LABEL, .label_key = "thread" });
	AUTO_FREE char *list = xstrdup("");
	for (size_t i = 0; i < MIN(threads.rows.count, MOST_NAMED); i++) {
		const struct row *row = &threads.rows.items[i];
		if (metric_percent(&report->metric, row->total) < LEAST_PERCENT)
			break;
		AUTO_FREE char *before = list;
		list = xasprintf("%s%s%s in %s", before, i ? ", " : "",
				 quantity_of(row->total, report->metric.unit).text, row->name);
	}
	if (*list)
		add(header, HEADER_FACT, "Path", "%s", list);
}

static void add_deadlocks(struct header *header, const struct report *report)
{
	const struct selection *selection = report->selection;
	ARRAY_FOREACH(comment, (selection->derived[DERIVED_WAITS] ?: selection->loaded)->comments)
		if (comment_value(*comment, COMMENT_DEADLOCK))
			add(header, HEADER_NOTE, "Deadlock", "%s",
			    comment_value(*comment, COMMENT_DEADLOCK));
}

static void add_quality(struct header *header, const struct report *report)
{
	const struct metric *metric = &report->metric;
	struct quality shown = quality_compute(report->profile, metric);
	/* A filter cannot match what has no stack, though it may belong there. */
	struct quality quality = quality_compute(
		report->idle.count ? report->working : report->selection->threads, metric);
	char whole[64] = "";
	if (!isnan(shown.whole_stacks_percent))
		snprintf(whole, sizeof whole, "%s whole, ",
			 quantity_percent(shown.whole_stacks_percent).text);
	if (!isnan(shown.named_frames_percent))
		add(header, HEADER_FACT, "Stacks", "%s%s of frames named%s", whole,
		    quantity_percent(shown.named_frames_percent).text,
		    *whole && !quality.lost ? ", none lost" : "");

	const struct {
		int64_t value;
		double least_percent;
		const char *cause;
	} gaps[] = {
		{ quality.lost, 0, "lost, in samples that were dropped" },
		{ quality.without_stack, 0, "blocked, with a stack that could not be read" },
		{ quality.not_profiled, 0, "in processes that were not profiled" },
		{ quality.empty, 0, "in samples that have no stack" },
		{ quality.not_sampled, NOTABLE_GAP_PERCENT,
		  "was measured, but no sample shows where it went" },
	};
	for (size_t i = 0; i < COUNT_OF(gaps); i++) {
		double percent = metric_percent(metric, gaps[i].value);
		if (percent > gaps[i].least_percent)
			add(header, HEADER_NOTE, "Missing", "%s (%s) %s",
			    quantity_of(gaps[i].value, metric->unit).text,
			    quantity_percent(percent).text, gaps[i].cause);
	}
}

static void add_crowding(struct header *header, const struct report *report)
{
	const struct metric *metric = &report->metric;
	double percent = metric_percent(metric, metric->runnable);
	if (percent >= NOTABLE_PERCENT)
		add(header, HEADER_NOTE, "Crowded",
		    "%s (%s) was spent waiting for a CPU (%s); --metric cpu leaves it out",
		    quantity_of(metric->runnable, metric->unit).text,
		    quantity_percent(percent).text, runnable_mark(&report->terminal));
}

static void add_base(struct header *header, const struct report *report)
{
	const struct idle_threads *idle = &report->idle;
	const struct metric *metric = &report->metric;
	if (idle->count)
		add(header, HEADER_IDLE, "Idle",
		    "%zu idle thread%s (%s%s in %s), %s, left out: shares are of the other "
		    "%s. --thread '*' shows all.",
		    idle->count, idle->count == 1 ? "" : "s", idle->are_alike ? "" : "such as ",
		    idle->name, idle->state, quantity_of(idle->total, metric->unit).text,
		    quantity_of(metric->total, metric->unit).text);
	if (report->selection->profile == report->selection->threads)
		return;
	int64_t kept = 0;
	ARRAY_FOREACH(sample, report->profile->samples)
		kept += sample->depth ? sample->values[metric->type] : 0;
	add(header, HEADER_NOTE, "Filtered", "%s (%s) is shown; shares are of the whole",
	    quantity_of(kept, metric->unit).text,
	    quantity_percent(metric_percent(metric, kept)).text);
}

static void add_warnings(struct header *header, const struct report *report)
{
	size_t count = 0;
	ARRAY_FOREACH(comment, report->selection->loaded->comments) {
		const char *warning = comment_value(*comment, "warning");
		if (warning && ++count <= MOST_WARNINGS)
			add(header, HEADER_NOTE, "Warning", "%s", warning);
	}
	if (count > MOST_WARNINGS)
		add(header, HEADER_NOTE, "Warning",
		    "%zu more; 'sleepy report --format json' lists all", count - MOST_WARNINGS);
}

static bool has_warning(const struct report *report, const char *start)
{
	ARRAY_FOREACH(comment, report->selection->loaded->comments)
		if (text_starts_with(comment_value(*comment, "warning") ?: "", start))
			return true;
	return false;
}

/* Then its debug information may well be there, and the warning says what is wrong. */
static bool has_warning_about(const struct report *report, const char *module)
{
	AUTO_FREE char *start = xasprintf("%s: ", module);
	return has_warning(report, start);
}

/* True if there is a JIT runtime, whose own lack of lines is then of no interest. */
static bool add_runtime_hint(struct header *header, const struct report *report)
{
	const struct profile *profile = report->selection->loaded;
	if (profile_has_go(profile) && metric_holds_waits(report->metric.name))
		add(header, HEADER_FACT, "Go",
		    "parked goroutines have no thread, so their waits on channels, locks, timers "
		    "and the network are not seen");
	ARRAY_FOREACH(mapping, profile->mappings) {
		const struct jit_runtime *runtime = jit_runtime_of(mapping->path);
		if (!runtime)
			continue;
		AUTO_FREE char *advice = jit_runtime_advice(runtime);
		if (profile_comment(profile, "engine") &&
		    !profile_comment(profile, COMMENT_JIT_NAMES))
			add(header, HEADER_NOTE, "Hint",
			    "%s has not named the code that it compiles; run it with %s",
			    runtime->name, advice);
		return true;
	}
	return false;
}

static void add_lineless_hint(struct header *header, struct lineless lineless)
{
	const char *name = text_base_name(lineless.module);
	const char *path = fnmatch("*[!/A-Za-z0-9._+-]*", lineless.module, 0) == 0
				   ? "FILE"
				   : lineless.module; /* It may be pasted into a shell. */
	if (lineless.is_users)
		add(header, HEADER_NOTE, "Hint",
		    "%s has no debug information, so no lines; build it with -g, and do not strip "
		    "it",
		    name);
	else
		add(header, HEADER_NOTE, "Hint",
		    "%s has no debug information, so no lines; record with "
		    "DEBUGINFOD_URLS=https://debuginfod.elfutils.org, or install its debug "
		    "package, which this names: sleepy doctor %s",
		    name, path);
}

static void add_hints(struct header *header, const struct report *report)
{
	const struct metric *metric = &report->metric;
	if (metric->is_heap && metric_total_margin(metric) > ROUGH_HEAP)
		add(header, HEADER_NOTE, "Hint",
		    "few samples make rough shares; record with a shorter --heap-period");
	else if (!metric->is_heap && metric->observations >= 0 &&
		 metric->observations < FEW_SAMPLES && !has_warning(report, WARNING_FELL_BEHIND))
		add(header, HEADER_NOTE, "Hint",
		    "few samples make rough shares; record a longer run, or merge several");

	struct lineless lineless = quality_lineless(report->profile, metric);
	bool has_jit = add_runtime_hint(header, report);
	if (lineless.module && (!has_jit || lineless.is_users) &&
	    metric_percent(metric, lineless.total) >= NOTABLE_PERCENT &&
	    !has_warning_about(report, lineless.module))
		add_lineless_hint(header, lineless);
}

struct header header_create(const struct report *report)
{
	struct header header = { 0 };
	add_command(&header, report->selection->loaded);
	if (report->selection->provenance.is_store)
		add_period(&header, report);
	add_totals(&header, report);
	add_memory(&header, report);
	add_meaning(&header, report);
	add_path(&header, report);
	add_deadlocks(&header, report);
	add_quality(&header, report);
	add_timeline(&header, report);
	add_polls(&header, report);
	add_base(&header, report);
	add_crowding(&header, report);
	add_warnings(&header, report);
	add_hints(&header, report);
	return header;
}

void header_free(struct header *header)
{
	ARRAY_FOREACH(line, header->lines)
		free(line->text);
	free(header->lines.items);
}
