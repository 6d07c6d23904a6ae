#include "report/text/footer.h"

#include "analysis/sites.h"
#include "analysis/waits/gain.h"
#include "common/cleanup.h"
#include "formats/profile/heap.h"
#include "formats/profile/names.h"
#include "report/terminal/quantity.h"

#include <math.h>

enum { TOP_SITES = 3, MOST_PASSED_OVER = 8, NOTABLE_PERCENT = 5 };

/* The sites with most of their own, after a colon. The caller frees the text. */
static char *list_leaders(const struct profile *profile, const struct metric *metric)
{
	AUTO(ranking_free) struct ranking sites = sites_compute(profile, metric, ORDER_BY_SELF);
	char *list = xstrdup("");
	for (size_t i = 0; i < MIN(sites.rows.count, TOP_SITES); i++) {
		const struct row *row = &sites.rows.items[i];
		if (i && metric_percent(metric, row->self) < NOTABLE_PERCENT)
			break;
		AUTO_FREE char *before = list, *name = name_shortened(row->function),
			       *position = row->line ? row_position(row) : NULL;
		list = xasprintf("%s%s %s in %s%s%s", before, i ? "," : ":",
				 quantity_of(row->self, metric->unit).text, name,
				 position ? " at " : "", position ?: "");
	}
	return list;
}

void footer_print_busiest(const struct report *report)
{
	const struct profile *recorded = report->selection->recorded;
	struct metric cpu;
	struct error unused;
	if (!recorded || !metric_select(recorded, "cpu", &cpu, &unused) ||
	    cpu.total < report->metric.total / 100)
		return;
	AUTO_FREE char *list = list_leaders(recorded, &cpu);
	terminal_note(&report->terminal, "CPU:", "%s in all threads%s; --metric cpu ranks by that",
		      quantity_of(cpu.total, cpu.unit).text, list);
}

void footer_print_heap(const struct report *report)
{
	static const struct {
		const char *metric, *label, *meaning;
	} others[] = { { TYPE_INUSE_SPACE, "Kept:", "was still in use at the end" },
		       { TYPE_PEAK_SPACE, "Peak:", "was in use at once" },
		       { TYPE_ALLOC_SPACE, "Churn:", "was allocated, freed or not" } };
	for (size_t i = 0; report->metric.is_heap && i < COUNT_OF(others); i++) {
		struct metric other;
		struct error unused;
		if (!metric_select(report->profile, others[i].metric, &other, &unused) ||
		    other.type == report->metric.type || other.total <= 0)
			continue;
		AUTO_FREE char *list = list_leaders(report->profile, &other);
		terminal_note(&report->terminal, others[i].label,
			      "%s %s%s; --metric %s ranks by that",
			      quantity_of(other.total, other.unit).text, others[i].meaning, list,
			      other.name);
	}
}

static char *describe_gain(const struct report *report, int64_t value)
{
	const struct metric *metric = &report->metric;
	double percent = metric_percent(metric, value);
	char factor[32] = "";
	if (!isnan(report_speed_up(report, value)))
		snprintf(factor, sizeof factor, ", %.*fx as fast", percent < 10 ? 2 : 1,
			 report_speed_up(report, value));
	return xasprintf("%s (%s%s)", quantity_of(value, metric->unit).text,
			 quantity_percent(percent).text, factor);
}

/* One that only passes nearly everything on is the program itself. */
static bool is_trunk(const struct metric *metric, const struct row *row)
{
	return metric_percent(metric, row->total) >= TRUNK_PERCENT && row->self < row->total / 2;
}

void footer_print_gain(const struct report *report, const struct row *rows, size_t count)
{
	const struct metric *metric = &report->metric;
	if (!report_can_speak_of_gain(report))
		return;
	struct row sites[TOP_SITES];
	size_t found = 0, first = 0;
	while (first < count && is_trunk(metric, &rows[first]))
		first++;
	if (first == count || metric_percent(metric, rows[first].total) < 100 - TRUNK_PERCENT)
		first = 0;
	for (size_t i = first; i < MIN(count, first + MOST_PASSED_OVER) && found < TOP_SITES; i++)
		if (site_can_be_removed(report->profile, metric, &rows[i]))
			sites[found++] = rows[i];
	if (!found || sites->total <= 0 || sites->total > metric->total ||
	    (sites->total < rows[first].total &&
	     metric_percent(metric, sites->total) < 100 - TRUNK_PERCENT))
		return;

	int64_t one = sites_gain(report->profile, metric, sites, 1),
		all = sites_gain(report->profile, metric, sites, found);
	AUTO_FREE char *position = sites->line ? row_position(sites) : NULL;
	AUTO_FREE char *alone = describe_gain(report, one), *joint = describe_gain(report, all);
	AUTO_FREE char *others = NULL;
	if (metric_percent(metric, all - one) >= 1)
		others = xasprintf("; with the next %s, %s", found > 2 ? "two" : "one", joint);
	terminal_note(&report->terminal, "Gain:", "removing %s would save at most %s%s",
		      position
			      ?: sites->location != rows->location ? sites->function
								   : "the top site",
		      alone, others ?: "");
}
