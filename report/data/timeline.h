/* report/data/timeline.h: `sleepy timeline` for programs to read. Times are in seconds, from the
 * start of the recording. */
#pragma once
#include "analysis/timeline/episodes.h"
#include "analysis/timeline/lanes.h"
#include "report/data/format.h"
#include "report/report.h"

struct timeline_view {
	const struct report *report;
	struct lanes lanes;
	struct episodes episodes;
	struct lifetime *processes;
	size_t process_count;
	size_t top; /* Of each list; 0 for the format's own choice. */
};

struct timeline_view timeline_view_create(const struct report *report, size_t top);
void timeline_view_free(struct timeline_view *view);

/* CSV holds only the episodes. */
void timeline_print_data(const struct timeline_view *view, enum output_format format);
