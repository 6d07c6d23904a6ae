/* The functions that wake a thread whose wait names no owner. Each tells before it wakes, since the
 * object may be freed right after. A mutex names its owner, and so is not wrapped. */
#include "sampler/tick/waits.h"
#include "sampler/wrap/wrap.h"

#define NOTE_WAKE(object) waits_note_wake((uintptr_t)(object), sizeof *(object))

#define WRAP_CONDITION(name, symbol)                             \
	EXPORT __typeof__(pthread_cond_signal) versioned_##name; \
	int versioned_##name(pthread_cond_t *condition)          \
	{                                                        \
		NOTE_WAKE(condition);                            \
		return REAL(name)(condition);                    \
	}                                                        \
	EXPORT_AS(versioned_##name, symbol)

WRAP_CONDITION(first_pthread_cond_signal, "pthread_cond_signal@" FIRST_VERSION);
WRAP_CONDITION(first_pthread_cond_broadcast, "pthread_cond_broadcast@" FIRST_VERSION);
WRAP_CONDITION(pthread_cond_signal, "pthread_cond_signal@@GLIBC_2.3.2");
WRAP_CONDITION(pthread_cond_broadcast, "pthread_cond_broadcast@@GLIBC_2.3.2");

EXPORT int cnd_signal(cnd_t *condition)
{
	NOTE_WAKE(condition);
	return REAL(cnd_signal)(condition);
}

EXPORT int cnd_broadcast(cnd_t *condition)
{
	NOTE_WAKE(condition);
	return REAL(cnd_broadcast)(condition);
}

EXPORT int sem_post(sem_t *semaphore)
{
	waits_note_futex_wake((uintptr_t)semaphore);
	return REAL(sem_post)(semaphore);
}

/* Sleepers are at its first four words. */
EXPORT int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
	waits_note_wake((uintptr_t)lock, 4 * sizeof(uint32_t));
	return REAL(pthread_rwlock_unlock)(lock);
}

/* By glibc's counts. The result tells it too, but only after the others have gone on. */
static bool is_last_to_arrive(const pthread_barrier_t *barrier)
{
	enum { ARRIVALS = 0, THREADS = 2 };
	const uint32_t *words = (const uint32_t *)barrier;
	uint32_t threads = __atomic_load_n(&words[THREADS], __ATOMIC_RELAXED);
	return threads && (__atomic_load_n(&words[ARRIVALS], __ATOMIC_RELAXED) + 1) % threads == 0;
}

EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier)
{
	if (waits_is_marked((uintptr_t)barrier, sizeof *barrier) && is_last_to_arrive(barrier))
		NOTE_WAKE(barrier);
	return REAL(pthread_barrier_wait)(barrier);
}

/* Processes wake each other this way, as PostgreSQL's do. */
EXPORT int kill(pid_t pid, int signo)
{
	if (pid > 0 && signo)
		waits_note_wake(mark_of_signal(pid), 1);
	return REAL(kill)(pid, signo);
}
