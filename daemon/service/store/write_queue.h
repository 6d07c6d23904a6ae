/* daemon/service/store/write_queue.h: gets finished windows into the store. While the disk refuses
 * them they wait in memory, within a bound for each user, and are tried again. */
#pragma once
#include "daemon/service/window.h"

void write_queue_configure(const char *folder);
void write_queue_add(const struct window *window); /* Lent. */

/* From now on each window gets one more try. */
void write_queue_finish(void);
bool write_queue_is_idle(void);
