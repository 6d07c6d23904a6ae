/* report/episode_text.h: an episode in words, for every view that tells of one. The caller frees
 * each text. */
#pragma once
#include "analysis/timeline/episodes.h"
#include "report/report.h"

/* The value of --between that opens the stretch. */
NEVER_NULL char *stretch_text(const struct selection *selection, struct interval when);
/* Such as "main, spikes.c:28". */
NEVER_NULL char *episode_place(const struct episodes *episodes, const struct episode *episode);
/* Such as "wait in futex". */
NEVER_NULL char *episode_what(const struct profile *profile, const struct episode *episode);

/* One sentence on the longest stall, or NULL if there is none. */
char *stall_sentence(const struct report *report);
