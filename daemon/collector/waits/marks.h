/* daemon/collector/waits/marks.h: the collector's side of the marks in
 * common/protocol/wait_marks.h: who has woken the addresses at which threads slept. */
#pragma once
#include "daemon/collector/target/thread.h"

/* Asks the next thread that wakes it to say so. */
void marks_set(const struct process *process, struct mark mark, int64_t now_ns);
/* For a process that has a `control`: has wakers of that address look further. */
void marks_hint(const struct process *process, uint64_t address);
/* Now and then, clears the hints of the marks that have been taken. */
void marks_tidy(struct process *process, int64_t now_ns);
void marks_take_wake(struct process *process, uint64_t address, uint32_t tid, int64_t time_ns);
/* Whether a thread that has slept there has also woken it, as the users of a lock do. */
bool marks_is_woken_by_sleepers(const struct process *process, struct mark mark);
/* Who has said that it ended this wait, which is over; or 0. */
uint32_t marks_find_waker(const struct process *process, const struct wait *wait);
