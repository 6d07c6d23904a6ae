/* formats/profile/stalls_to_keep.h: what coarsening must not swallow: single waits, and times for
 * which a frame that is rare in its thread stayed on the stack. It needs no names. */
#pragma once
#include "formats/profile/slices.h"

/* For each of the tidy slices, the length of the stall that it is part of, or 0. Of the stalls that
 * are too brief to outlast `new_step_ns`, it takes the longest at each frame, and `most` in all.
 * The caller frees the list. */
int64_t *stalls_to_keep(const slice_list *slices, const struct sample_source *source,
			int64_t old_step_ns, int64_t new_step_ns, size_t most);
