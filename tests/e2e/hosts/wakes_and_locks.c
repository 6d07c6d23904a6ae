// Wakes threads in every way that the sampler wraps, and unmaps each object as soon as it may: a
// lock that has been contended, and a condition whose last waiter has just been woken. It also uses
// the first version of the conditions, which has another layout.
#include "busy.h"

#include <linux/futex.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { ROUNDS = 12 };

int first_init(pthread_cond_t *condition, const pthread_condattr_t *attributes);
__typeof__(pthread_cond_signal) first_signal, first_broadcast;
__typeof__(pthread_cond_wait) first_wait;
__asm__(".symver first_init, pthread_cond_init@GLIBC_2.2.5");
__asm__(".symver first_signal, pthread_cond_signal@GLIBC_2.2.5");
__asm__(".symver first_broadcast, pthread_cond_broadcast@GLIBC_2.2.5");
__asm__(".symver first_wait, pthread_cond_wait@GLIBC_2.2.5");

struct objects {
	pthread_mutex_t mutex;
	pthread_rwlock_t table;
	pthread_cond_t condition;
	pthread_barrier_t barrier;
	sem_t semaphore;
	_Atomic int word, is_ready;
};

static struct objects *objects;
static int is_old;
static _Atomic int serial_threads;

static void meet(void)
{
	int result = pthread_barrier_wait(&objects->barrier);
	CHECK(result == 0 || result == PTHREAD_BARRIER_SERIAL_THREAD);
	serial_threads += result != 0;
}

static void *sleeper(void *unused)
{
	CHECK(pthread_rwlock_rdlock(&objects->table) == 0 &&
	      pthread_rwlock_unlock(&objects->table) == 0);
	CHECK(pthread_mutex_lock(&objects->mutex) == 0);
	while (!objects->is_ready)
		CHECK((is_old ? first_wait : pthread_cond_wait)(&objects->condition,
								&objects->mutex) == 0);
	CHECK(pthread_mutex_unlock(&objects->mutex) == 0 && sem_wait(&objects->semaphore) == 0);
	while (!objects->word)
		syscall(SYS_futex, &objects->word, FUTEX_WAIT_PRIVATE, 0, NULL);
	meet();
	return unused;
}

static void wake_in_turn(int round)
{
	busy_work(6 * MS);
	errno = EDOM;
	CHECK(pthread_rwlock_unlock(&objects->table) == 0);
	busy_work(6 * MS);
	CHECK(pthread_mutex_unlock(&objects->mutex) == 0);
	busy_work(6 * MS);
	CHECK(pthread_mutex_lock(&objects->mutex) == 0);
	objects->is_ready = 1;
	int (*const wakers[])(pthread_cond_t *) = { pthread_cond_signal, pthread_cond_broadcast,
						    first_signal, first_broadcast };
	CHECK(wakers[round % 4](&objects->condition) == 0 &&
	      pthread_mutex_unlock(&objects->mutex) == 0);
	busy_work(6 * MS);
	CHECK(sem_post(&objects->semaphore) == 0);
	busy_work(6 * MS);
	objects->word = 1;
	CHECK(syscall(SYS_futex, &objects->word, FUTEX_WAKE_PRIVATE, 1) >= 0 && errno == EDOM);
	busy_work(6 * MS);
	meet();
}

int main(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		objects = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			       0);
		is_old = round % 4 >= 2;
		CHECK((is_old ? first_init : pthread_cond_init)(&objects->condition, NULL) == 0);
		CHECK(pthread_barrier_init(&objects->barrier, NULL, 2) == 0 &&
		      sem_init(&objects->semaphore, 0, 0) == 0);
		CHECK(pthread_mutex_lock(&objects->mutex) == 0 &&
		      pthread_rwlock_wrlock(&objects->table) == 0);
		pthread_t thread = start_thread(sleeper);
		wake_in_turn(round);
		CHECK(pthread_join(thread, NULL) == 0);
		// The place stays taken, so the next round cannot make it valid again.
		CHECK(mprotect(objects, 4096, PROT_NONE) == 0);
	}
	CHECK(serial_threads == ROUNDS);
	CHECK(syscall(SYS_futex, objects, FUTEX_WAKE, 1) == -1 && errno == EFAULT);
	CHECK(kill(INT32_MAX, SIGUSR1) == -1 && errno == ESRCH);
	return ok();
}
