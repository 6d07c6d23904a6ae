/* The program's own profiling: ITIMER_PROF, and gprof's, which libc sets up without sigaction(). */
#include "sampler/engine/itimer.h"
#include "sampler/process.h"
#include "sampler/signal/action.h"
#include "sampler/wrap/wrap.h"

static bool is_occupied(int which)
{
	return which == ITIMER_PROF && itimer_is_occupied() && in_own_process();
}

static bool is_valid(struct timeval time)
{
	return time.tv_sec >= 0 && time.tv_usec >= 0 && time.tv_usec < 1000000;
}

EXPORT int setitimer(__itimer_which_t which, const struct itimerval *value,
		     struct itimerval *before)
{
	if (!is_occupied(which))
		return REAL(setitimer)(which, value, before);
	if (value && !(is_valid(value->it_value) && is_valid(value->it_interval)))
		return (int)with_errno(-EINVAL);
	itimer_swap_programs(value ? value : &(struct itimerval){ 0 }, before);
	return 0;
}

EXPORT int getitimer(__itimer_which_t which, struct itimerval *value)
{
	if (!is_occupied(which))
		return REAL(getitimer)(which, value);
	itimer_swap_programs(NULL, value);
	return 0;
}

/* The sampler starts first, so that the action which libc puts back at the end is ours. */
EXPORT void __monstartup(unsigned long low, unsigned long high)
{
	process_start();
	REAL(__monstartup)(low, high);
	if (process.sampling)
		action_take_over();
}

EXPORT int profil(unsigned short *counts, size_t size, size_t offset, unsigned scale)
{
	int result = REAL(profil)(counts, size, offset, scale);
	if (process.sampling)
		action_take_over();
	return result;
}
