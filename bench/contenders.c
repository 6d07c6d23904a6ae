/* contenders KIND: prints what one use costs, in ns. `mutex`, `rwlock`, `semaphore` and `condition`
 * are uncontended, while another thread sleeps, so that the collector has marks. `server` is a
 * request to a pool of threads that share a queue and a table. */
#include "examples/truth.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USES = 200000, BATCHES = 25, CLIENTS = 8, WORKERS = 4, REQUESTS = 6000, STEPS = 4000 };

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER,
		       table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static sem_t *queue[CLIENTS];
static size_t first, length;

static void compute(int steps)
{
	for (volatile int i = 0; i < steps; i++)
		continue;
}

static void *work(void *unused)
{
	for (;;) {
		pthread_mutex_lock(&queue_lock);
		while (!length)
			pthread_cond_wait(&has_work, &queue_lock);
		sem_t *reply = queue[first++ % CLIENTS];
		length--;
		pthread_mutex_unlock(&queue_lock);
		compute(STEPS);
		pthread_mutex_lock(&table_lock);
		compute(STEPS);
		pthread_mutex_unlock(&table_lock);
		sem_post(reply);
	}
	return unused;
}

static void *ask(void *reply)
{
	for (int i = 0; i < REQUESTS; i++) {
		pthread_mutex_lock(&queue_lock);
		queue[(first + length++) % CLIENTS] = reply;
		pthread_mutex_unlock(&queue_lock);
		pthread_cond_signal(&has_work);
		sem_wait(reply);
	}
	return NULL;
}

static double serve(void)
{
	static sem_t replies[CLIENTS];
	pthread_t clients[CLIENTS];
	double began = wall_seconds();
	for (int i = 0; i < CLIENTS; i++)
		if (sem_init(&replies[i], 0, 0) ||
		    pthread_create(&clients[i], NULL, ask, &replies[i]))
			abort();
	for (int i = 0; i < CLIENTS; i++)
		pthread_join(clients[i], NULL);
	return (wall_seconds() - began) / (CLIENTS * REQUESTS);
}

static double use(char kind)
{
	static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
	static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
	sem_t semaphore;
	sem_init(&semaphore, 0, 1);
	double began = wall_seconds();
	for (int i = 0; i < USES; i++)
		if (kind == 'm'
			    ? pthread_mutex_lock(&table_lock) || pthread_mutex_unlock(&table_lock)
		    : kind == 'r' ? pthread_rwlock_rdlock(&rwlock) || pthread_rwlock_unlock(&rwlock)
		    : kind == 's' ? sem_wait(&semaphore) || sem_post(&semaphore)
				  : pthread_cond_signal(&condition))
			abort();
	return (wall_seconds() - began) / USES;
}

int main(int argc, char **argv)
{
	pthread_t worker;
	for (int i = 0; i < WORKERS; i++)
		if (argc != 2 || pthread_create(&worker, NULL, work, NULL))
			abort();
	usleep(50000);
	double least = strcmp(argv[1], "server") == 0 ? serve() : use(*argv[1]);
	for (int i = 1; i < BATCHES && strcmp(argv[1], "server") != 0; i++) {
		double seconds = use(*argv[1]);
		least = seconds < least ? seconds : least;
	}
	printf("%f\n", least * 1e9);
	return 0;
}
