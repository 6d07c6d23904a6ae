#include "formats/profile/memory_chart.h"

#include "common/cleanup.h"
#include "common/key_set.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_POINTS = 256, KIB = 1024, MAX_KIB_BITS = 40 };
#define FIRST_STEP_NS (2 * MILLISECOND_NS)

static struct memory_level higher(struct memory_level a, struct memory_level b)
{
	return (struct memory_level){ MAX(a.heap, b.heap), MAX(a.resident, b.resident) };
}

static void widen(struct memory_chart *chart)
{
	size_t count = chart->points.count;
	chart->points.count = 0;
	chart->step_ns *= 2;
	for (size_t i = 0; i < count; i++)
		memory_chart_add(chart, chart->points.items[i].time_ns,
				 chart->points.items[i].level);
}

void memory_chart_add(struct memory_chart *chart, int64_t time_ns, struct memory_level level)
{
	chart->step_ns = chart->step_ns ?: FIRST_STEP_NS;
	while (chart->points.count == MOST_POINTS)
		widen(chart);
	struct memory_point *last =
		chart->points.count ? &chart->points.items[chart->points.count - 1] : NULL;
	if (last && time_ns / chart->step_ns <= last->time_ns / chart->step_ns)
		last->level = higher(last->level, level);
	else
		ARRAY_PUSH(chart->points, (struct memory_point){ time_ns, level });
}

void memory_chart_free(struct memory_chart *chart)
{
	free(chart->points.items);
	*chart = (struct memory_chart){ 0 };
}

void profile_add_memory_chart(struct profile *profile, const struct memory_chart *chart,
			      int64_t start_ns)
{
	if (!chart->points.count)
		return;
	char text[64 * (MOST_POINTS + 1)], *end = text;
	end += sprintf(end, "%" PRId64 " %" PRId64, profile->start_unix_ns,
		       profile->duration_ns / MICROSECOND_NS);
	ARRAY_FOREACH(point, chart->points)
		end += sprintf(end, " %" PRId64 ":%" PRId64 ":%" PRId64,
			       MAX(point->time_ns - start_ns, 0) / MICROSECOND_NS,
			       point->level.heap / KIB, point->level.resident / KIB);
	profile_add_comment(profile, COMMENT_MEMORY_CHART "=%s", text);
}

static int64_t take_number(const char **text, int bits)
{
	char *end;
	int64_t number = strtoll(*text + (**text == ':'), &end, 10);
	*text = end == *text + (**text == ':') ? "" : end;
	return MIN(MAX(number, 0), INT64_C(1) << bits);
}

static size_t part_at(struct interval whole, double time_ns, size_t count)
{
	double share = (time_ns - (double)whole.start_ns) / (double)interval_length(whole);
	return (size_t)MIN(MAX(share, 0) * (double)count, (double)count - 1);
}

/* A part adds a chart only if its middle lies in that chart's time, or windows that follow each
 * other would add up where they meet. Its floor keeps the peaks that this passes over. */
static void add_chart(const char *text, struct interval whole, struct memory_level *sums,
		      struct memory_level *floors, size_t count)
{
	enum { TIME_BITS = 62 };
	double start_ns = (double)take_number(&text, TIME_BITS),
	       end_ns = start_ns + (double)take_number(&text, TIME_BITS) * MICROSECOND_NS;
	AUTO_FREE struct memory_level *own = xcalloc(count, sizeof *own);
	double from_ns = start_ns + (double)take_number(&text, TIME_BITS) * MICROSECOND_NS;
	while (*text) {
		struct memory_level level;
		level.heap = take_number(&text, MAX_KIB_BITS) * KIB;
		level.resident = take_number(&text, MAX_KIB_BITS) * KIB;
		double to_ns =
			*text ? start_ns + (double)take_number(&text, TIME_BITS) * MICROSECOND_NS
			      : MAX(end_ns, from_ns);
		bool is_inside = to_ns >= (double)whole.start_ns && from_ns <= (double)whole.end_ns;
		for (size_t i = part_at(whole, from_ns, count);
		     is_inside && i <= part_at(whole, to_ns, count); i++)
			own[i] = higher(own[i], level);
		from_ns = to_ns;
	}
	for (size_t i = 0; i < count; i++) {
		double middle_ns = (double)whole.start_ns + ((double)i + 0.5) / (double)count *
								    (double)interval_length(whole);
		floors[i] = higher(floors[i], own[i]);
		if (middle_ns < start_ns || middle_ns >= end_ns)
			continue;
		sums[i].heap = MIN(sums[i].heap + own[i].heap, INT64_MAX / 2);
		sums[i].resident = MIN(sums[i].resident + own[i].resident, INT64_MAX / 2);
	}
}

struct memory_level *profile_memory_levels(const struct profile *profile, size_t count)
{
	if (!profile->timeline || interval_length(profile->timeline->whole) <= 0 ||
	    !profile_comment(profile, COMMENT_MEMORY_CHART))
		return NULL;
	struct memory_level *sums = xcalloc(count, sizeof *sums);
	AUTO_FREE struct memory_level *floors = xcalloc(count, sizeof *floors);
	/* A file that has grown by parts has each earlier state of its chart too. */
	AUTO(key_set_free) struct key_set starts = { 0 };
	for (size_t i = profile->comments.count; i-- > 0;) {
		const char *text = comment_value(profile->comments.items[i], COMMENT_MEMORY_CHART);
		if (text && key_set_add(&starts, text, strcspn(text, " ")).is_new)
			add_chart(text, profile->timeline->whole, sums, floors, count);
	}
	for (size_t i = 0; i < count; i++)
		sums[i] = higher(sums[i], floors[i]);
	return sums;
}
