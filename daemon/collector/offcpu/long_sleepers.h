/* daemon/collector/offcpu/long_sleepers.h: threads that have long been asleep, and cost nothing
 * while they stay so.
 *
 * A process's CPU clock is the exact sum of its threads'. So while it moves by just as much as
 * those of the awake threads, none of the unpolled ones has run. Once it moves by more, all are
 * awake again, and polled one by one. */
#pragma once
#include "daemon/collector/target/thread.h"

/* Call it after a poll that found the thread still asleep. It may take it off the awake list. */
void long_sleepers_consider(struct thread *thread, int64_t now_ns);
void long_sleepers_check(struct process *process, int64_t now_ns); /* Before each round's polls. */
