#include "analysis/quality.h"
#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "common/text.h"
#include "report/report.h"
#include "report/terminal/quantity.h"

#include <math.h>
#include <string.h>

enum {
	COMMAND_COLUMNS = 200,
	FEW_SAMPLES = 100, /* Below this, margins reach ten points. */
	MOST_WARNINGS = 5,
	NOTABLE_PERCENT = 10, /* Of time in code without lines, or waiting for a CPU. */
};
static const double NOTABLE_GAP_PERCENT = 0.5;

static void print_command(const struct terminal *terminal, const struct profile *profile)
{
	const char *command = profile_comment(profile, "command");
	if (!command)
		return;
	size_t others = 0;
	ARRAY_FOREACH(comment, profile->comments) {
		const char *other = comment_value(*comment, "command");
		others += other && other != command;
	}
	AUTO_FREE char *more = others ? xasprintf(" (and %zu more)", others) : xstrdup("");
	int room = MIN(terminal->width - LABEL_COLUMNS, COMMAND_COLUMNS);
	terminal_pad(terminal, LABEL_COLUMNS - terminal_print(terminal, "Command:", STYLE_DIM,
							      LABEL_COLUMNS, CUT_END));
	room -= terminal_print(terminal, command, STYLE_BOLD, room - (int)strlen(more), CUT_END);
	terminal_print(terminal, more, STYLE_PLAIN, room, CUT_END);
	fputc('\n', terminal->out);
}

static void print_period(const struct report *report)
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
	terminal_note(&report->terminal, "Period:", "%s, %s window%s%s", period,
		      quantity_of((int64_t)windows, "count").text, windows == 1 ? "" : "s", whose);
}

static void print_totals(const struct report *report)
{
	const struct metric *metric = &report->selection->metric;
	int64_t duration_ns = report->selection->loaded->duration_ns;
	if (duration_ns)
		terminal_note(&report->terminal, "Duration:", "%s",
			      quantity_of(duration_ns, "nanoseconds").text);
	char beside[64] = "", count[64] = "";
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
	terminal_note(&report->terminal, "Total:", "%s %s%s%s",
		      quantity_of(metric->total, metric->unit).text, metric->name, beside, count);
}

static void print_quality(const struct report *report)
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
		terminal_note(&report->terminal, "Stacks:", "%s%s of frames named%s", whole,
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
		{ quality.not_sampled, NOTABLE_GAP_PERCENT, "on the clocks, but in no sample" },
	};
	for (size_t i = 0; i < COUNT_OF(gaps); i++) {
		double percent = metric_percent(metric, gaps[i].value);
		if (percent > gaps[i].least_percent)
			terminal_note(&report->terminal, "Missing:", "%s (%s) %s",
				      quantity_of(gaps[i].value, metric->unit).text,
				      quantity_percent(percent).text, gaps[i].cause);
	}
}

static void print_crowding(const struct report *report)
{
	const struct metric *metric = &report->metric;
	double percent = metric_percent(metric, metric->runnable);
	if (percent >= NOTABLE_PERCENT)
		terminal_note(
			&report->terminal, "Crowded:",
			"%s (%s) was spent waiting for a CPU (%s); --metric cpu leaves it out",
			quantity_of(metric->runnable, metric->unit).text,
			quantity_percent(percent).text, runnable_mark(&report->terminal));
}

static void print_base(const struct report *report)
{
	const struct idle_threads *idle = &report->idle;
	const struct metric *metric = &report->metric;
	if (idle->count)
		terminal_note(
			&report->terminal, "Idle:",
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
	terminal_note(&report->terminal, "Filtered:", "%s (%s) is shown; shares are of the whole",
		      quantity_of(kept, metric->unit).text,
		      quantity_percent(metric_percent(metric, kept)).text);
}

static void print_warnings(const struct report *report)
{
	size_t count = 0;
	ARRAY_FOREACH(comment, report->selection->loaded->comments) {
		const char *warning = comment_value(*comment, "warning");
		if (warning && ++count <= MOST_WARNINGS)
			terminal_note(&report->terminal, "Warning:", "%s", warning);
	}
	if (count > MOST_WARNINGS)
		terminal_note(&report->terminal,
			      "Warning:", "%zu more; 'sleepy report --format json' lists all",
			      count - MOST_WARNINGS);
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

static void print_hints(const struct report *report)
{
	const struct metric *metric = &report->metric;
	if (metric->observations >= 0 && metric->observations < FEW_SAMPLES &&
	    !has_warning(report, WARNING_FELL_BEHIND))
		terminal_note(
			&report->terminal, "Hint:",
			"few samples make rough shares; record a longer run, or merge several");

	struct lineless lineless = quality_lineless(report->profile, metric);
	if (lineless.module && metric_percent(metric, lineless.total) >= NOTABLE_PERCENT &&
	    !has_warning_about(report, lineless.module))
		terminal_note(
			&report->terminal, "Hint:", "%s has no debug information, so no lines; %s",
			text_base_name(lineless.module),
			lineless.is_users ? "build it with -g, and do not strip it"
					  : "install its debug package or set DEBUGINFOD_URLS "
					    "(see 'sleepy doctor')");
}

void report_print_header(const struct report *report)
{
	print_command(&report->terminal, report->selection->loaded);
	if (report->selection->provenance.is_store)
		print_period(report);
	print_totals(report);
	print_quality(report);
	print_base(report);
	print_crowding(report);
	print_warnings(report);
	print_hints(report);
	fputc('\n', report->terminal.out);
}
