/* report/html/timeline.h: the page's TimelineData; see page/types.js. */
#pragma once
#include "report/html/page_data.h"
#include "report/selection.h"

/* After the stacks of the selection's `profile`, which has a timeline. The two lists have the
 * page's number for the thread of each sample, in its `threads` and in its `profile`. */
void page_add_timeline(struct page *page, const struct selection *selection,
		       const uint32_t *thread_of_base, const uint32_t *thread_of_shown);
/* After that, and after the stacks of a profile that is derived from it. */
void page_add_timeline_layer(struct page *page, const struct profile *profile, bool is_path);
