/* sampler/engine/itimer.h: the process's one ITIMER_PROF. While the itimer engine occupies it, the
 * program's own is counted down here. Safe in signal context. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/time.h>

bool itimer_works(void);
/* Each of these two may be called again. */
void itimer_occupy(int64_t period_ns);
void itimer_vacate(void);

void itimer_after_fork(void);
bool itimer_is_occupied(void);
bool itimer_was_ever_occupied(void);

/* As setitimer() would for the program. Either may be NULL. */
void itimer_swap_programs(const struct itimerval *value, struct itimerval *before);
bool itimer_of_program_expires(void); /* Call it once for each tick. */
