/* report/report.h: what a view of one selection draws on. */
#pragma once
#include "analysis/ranking.h"
#include "analysis/select/idle.h"
#include "report/selection.h"
#include "report/terminal/terminal.h"

struct report {
	const struct selection *selection;
	struct terminal terminal;
	struct sources *sources;
	/* The selection's own, unless idle threads are set aside. */
	const struct profile *profile;
	struct metric metric;
	struct idle_threads idle;
	struct profile *working; /* Before any filters; NULL unless threads are set aside. */
	struct profile *working_filtered; /* Private. */
};

enum { TRUNK_PERCENT = 98 }; /* To remove a site that holds this much is to remove the program. */

enum idle_policy { KEEP_IDLE_THREADS, SET_IDLE_THREADS_ASIDE };

/* Samples that were asked for by thread, state or label are always kept. The arguments must outlive
 * the report. */
struct report report_create(const struct selection_options *options,
			    const struct selection *selection, enum idle_policy policy, FILE *out);
void report_keep_idle_threads(struct report *report); /* After all. */
void report_free(struct report *report);

/* Of the run's own time it can, and of bytes and the like; not of time summed over threads. */
bool report_can_speak_of_gain(const struct report *report);
/* How many times as fast the run would be without `value`; NAN where that does not follow. */
double report_speed_up(const struct report *report, int64_t value);

/* `file:line`, or else `module+0xOFFSET`, or what is known of either. The caller frees it. */
NEVER_NULL char *row_position(const struct row *row);

static inline const char *runnable_mark(const struct terminal *terminal)
{
	return terminal_glyph(terminal, "▒", "=");
}
