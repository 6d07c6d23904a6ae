/* analysis/waits/wakers.h: the thread that ended each wait. The collector has named most; where
 * it knows only the process, or nothing, the timeline may tell. */
#pragma once
#include "analysis/waits/wait_tracks.h"

struct waker {
	uint32_t track; /* Or NO_TRACK. */
	bool is_inferred;
};

/* One for each slice. The caller frees the list. */
struct waker *wakers_find(const struct tracks *tracks);
