/* The functions that wake a thread whose wait names no owner. Each tells before it wakes, since the
 * object may be freed right after. A mutex names its owner, and so is not wrapped. */
#include "sampler/tick/waits.h"
#include "sampler/wrap/wrap.h"

/* The usual case is two loads and a jump, with no frame. `object` is the argument of `note`. */
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is one.
#define WRAP_WAKE(wrapper, name, type, note)                                                   \
	__attribute__((noinline)) static int tell_and_##name(type *object)                     \
	{                                                                                      \
		note;                                                                          \
		return REAL(name)(object);                                                     \
	}                                                                                      \
	EXPORT int wrapper(type *object);                                                      \
	int wrapper(type *object)                                                              \
	{                                                                                      \
		if (__builtin_expect(waits_may_be_marked((uintptr_t)object) || !libc.name, 0)) \
			return tell_and_##name(object);                                        \
		return libc.name(object);                                                      \
	}
// NOLINTEND(bugprone-macro-parentheses)

#define NOTE_WHOLE waits_note_wake((uintptr_t)object, sizeof *object)

#define WRAP_CONDITION(name, symbol)                                  \
	WRAP_WAKE(versioned_##name, name, pthread_cond_t, NOTE_WHOLE) \
	EXPORT_AS(versioned_##name, symbol)

WRAP_CONDITION(first_pthread_cond_signal, "pthread_cond_signal@" FIRST_VERSION);
WRAP_CONDITION(first_pthread_cond_broadcast, "pthread_cond_broadcast@" FIRST_VERSION);
WRAP_CONDITION(pthread_cond_signal, "pthread_cond_signal@@GLIBC_2.3.2");
WRAP_CONDITION(pthread_cond_broadcast, "pthread_cond_broadcast@@GLIBC_2.3.2");

/* By glibc's counts. The result tells it too, but only after the others have gone on. */
static void note_if_last(const pthread_barrier_t *object)
{
	enum { ARRIVALS = 0, THREADS = 2 };
	const uint32_t *words = (const uint32_t *)object;
	uint32_t threads = __atomic_load_n(&words[THREADS], __ATOMIC_RELAXED);
	if (threads && (__atomic_load_n(&words[ARRIVALS], __ATOMIC_RELAXED) + 1) % threads == 0)
		NOTE_WHOLE;
}

// NOLINTBEGIN(readability-*): the C library declares these too.
// NOLINTBEGIN(clang-analyzer-core.CallAndMessage): once resolved, none is NULL.
WRAP_WAKE(cnd_signal, cnd_signal, cnd_t, NOTE_WHOLE)
WRAP_WAKE(cnd_broadcast, cnd_broadcast, cnd_t, NOTE_WHOLE)
WRAP_WAKE(sem_post, sem_post, sem_t, waits_note_futex_wake((uintptr_t)object))
WRAP_WAKE(pthread_barrier_wait, pthread_barrier_wait, pthread_barrier_t, note_if_last(object))
/* Sleepers are at its first four words. */
WRAP_WAKE(pthread_rwlock_unlock, pthread_rwlock_unlock, pthread_rwlock_t,
	  waits_note_wake((uintptr_t)object, 4 * sizeof(uint32_t)))
// NOLINTEND(clang-analyzer-core.CallAndMessage)
// NOLINTEND(readability-*)

/* Processes wake each other this way, as PostgreSQL's do. */
EXPORT int kill(pid_t pid, int signo)
{
	if (pid > 0 && signo && waits_may_be_marked(mark_of_signal(pid)))
		waits_note_wake(mark_of_signal(pid), 1);
	return REAL(kill)(pid, signo);
}
