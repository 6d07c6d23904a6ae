/* Two threads take two locks in opposite orders. A third ends the program after a while. */
#include "work.h"

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, audit = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;

static void *transfer(void *unused)
{
	pthread_mutex_lock(&accounts);
	pthread_barrier_wait(&both);
	pthread_mutex_lock(&audit); /* SITE:transfer */
	return unused;
}

static void *give_up(void *unused)
{
	NAP(0.6);
	exit(unused != NULL);
}

int main(void)
{
	pthread_barrier_init(&both, NULL, 2);
	start(give_up, NULL);
	start(transfer, NULL);
	pthread_mutex_lock(&audit);
	pthread_barrier_wait(&both);
	pthread_mutex_lock(&accounts); /* SITE:report */
	return 1;
}
