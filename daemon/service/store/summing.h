/* daemon/service/store/summing.h: makes the sums that a sweep has found missing, one at a time and
 * in subprocesses. Nothing depends on them: a reader that finds none goes to the windows. */
#pragma once
#include "common/file.h"
#include "daemon/service/store/sweep.h"

/* Takes over `jobs`, which are as from sum_plan_print_jobs(). `on_done` is told whether it has come
 * to the end of them with any made. It must be idle. */
void summing_start(const char *folder, struct sweep_limits limits, struct bytes jobs,
		   void (*on_done)(bool has_made_any));
bool summing_is_idle(void);
void summing_stop(void); /* Without a call of `on_done`. */

/* The paths of those that could not be made of late. */
const struct key_set *summing_failures(void);
