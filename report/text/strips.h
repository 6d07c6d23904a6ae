/* report/text/strips.h: a timeline's threads and processes as lines of glyphs. */
#pragma once
#include "report/data/timeline.h"

/* `marked` are the episodes to point at, with their numbers counted from 1. */
void strips_print(const struct timeline_view *view, const struct episode *const *marked,
		  size_t marked_count);
