/* common/os/exit_watch.h: learning that a process has ended, at once where the kernel has pidfds.
 */
#pragma once
#include "common/os/event_loop.h"

/* Its owner keeps it in place until exit_watch_stop(). */
struct exit_watch {
	struct watch watch; /* Holds the pidfd, if there is one. */
	int pid;
	int64_t ended_ns; /* When that was first seen, or 0. */
};

void exit_watch_start(struct exit_watch *watch, int pid);
void exit_watch_stop(struct exit_watch *watch);
bool exit_watch_has_ended(struct exit_watch *watch); /* Never true for pid 0. */
