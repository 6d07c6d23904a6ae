/* locks KIND spin|sleep MICROSECONDS [forever]: four workers queue for a lock. Each also does
 * something else, as long, outside it. With 0 microseconds the held part is left out. If it runs
 * for ever, it prints a line for each hold. */
#include "work.h"

#include <fcntl.h>
#include <semaphore.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { WORKERS = 4 };

static pthread_mutex_t guard;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static sem_t ticket;
static const char *kind;
static int spins, rounds, is_endless;
static double hold, outside, *holding;

#define TAKE(file)                                                                             \
	(IS(kind, "rwlock")	 ? pthread_rwlock_wrlock(&table)                               \
	 : IS(kind, "semaphore") ? sem_wait(&ticket)                                           \
	 : IS(kind, "stdio")	 ? (flockfile(stdout), 0)                                      \
	 : IS(kind, "flock")	 ? flock(file, LOCK_EX)                                        \
	 : IS(kind, "fcntl")	 ? fcntl(file, F_SETLKW, &(struct flock){ .l_type = F_WRLCK }) \
				 : pthread_mutex_lock(&guard))

static int give(int file)
{
	return IS(kind, "rwlock")      ? pthread_rwlock_unlock(&table)
	       : IS(kind, "semaphore") ? sem_post(&ticket)
	       : IS(kind, "stdio")     ? (funlockfile(stdout), 0)
	       : IS(kind, "flock")     ? flock(file, LOCK_UN)
	       : IS(kind, "fcntl")     ? fcntl(file, F_SETLK, &(struct flock){ .l_type = F_UNLCK })
				       : pthread_mutex_unlock(&guard);
}

static void *worker(void *unused)
{
	int file = open("lock file", O_RDWR | O_CREAT, 0600);
	for (int i = 0; i < rounds || is_endless; i++) {
		NAP(outside);		  /* SITE:outside */
		REQUIRE(TAKE(file) == 0); /* SITE:take */
		double began = wall_seconds();
		// clang-format off
		if (spins) { SPIN(hold); } else if (hold > 0) { NAP(hold); } /* SITE:hold */
		// clang-format on
		*holding += wall_seconds() - began;
		REQUIRE(give(file) == 0 && (!is_endless || write(STDOUT_FILENO, "\n", 1) == 1));
	}
	return unused;
}

static void set_up(void)
{
	pthread_mutexattr_t attributes;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setrobust(&attributes, IS(kind, "robust"));
	pthread_mutexattr_setprotocol(&attributes, IS(kind, "inherit") ? PTHREAD_PRIO_INHERIT
								       : PTHREAD_PRIO_NONE);
	REQUIRE(pthread_mutex_init(&guard, &attributes) == 0 && sem_init(&ticket, 0, 1) == 0);
	holding = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

int main(int argc, char **argv)
{
	REQUIRE(argc >= 4);
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	is_endless = argc > 4;
	kind = argv[1];
	spins = IS(argv[2], "spin");
	hold = atof(argv[3]) / 1e6;
	outside = (hold ?: 0.01) * 1.5;
	rounds = (int)(0.3 / (hold ?: 0.01));
	set_up();
	double began = wall_seconds();
	pthread_t workers[WORKERS];
	int forks = IS(kind, "flock") || IS(kind, "fcntl");
	for (int i = 0; i < WORKERS; i++) {
		if (!forks)
			workers[i] = start(worker, NULL);
		else if (fork() == 0)
			_exit(worker(NULL) != NULL);
	}
	for (int i = 0; i < WORKERS; i++)
		REQUIRE(forks ? wait(NULL) > 0
			      : pthread_join(workers[i], NULL) == 0); /* SITE:join */
	print_truth("hold", *holding, wall_seconds() - began);
	fprintf(stderr, "seconds run %f\n", wall_seconds() - began);
	return 0;
}
