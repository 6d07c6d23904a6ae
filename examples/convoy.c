/* Four workers take orders, and each writes its receipt to a slow device while it holds the stock's
 * lock. A fifth thread computes all the while, but nobody waits for it. Truth is a share of the
 * run's time.
 *
 * Build: gcc -O2 -g -pthread -o convoy convoy.c
 */
#include "truth.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { WORKERS = 4, ORDERS = 70, DEVICE_DELAY_US = 7000 };

static pthread_mutex_t stock_lock = PTHREAD_MUTEX_INITIALIZER;
static double writing;

static void *take_orders(void *unused)
{
	for (int order = 0; order < ORDERS; order++) {
		for (volatile int check = 0; check < 500000; check++)
			continue;
		pthread_mutex_lock(&stock_lock);
		double began = wall_seconds();
		usleep(DEVICE_DELAY_US); /* SITE:receipt */
		writing += wall_seconds() - began;
		pthread_mutex_unlock(&stock_lock);
	}
	return unused;
}

static void *forecast(void *unused)
{
	for (volatile unsigned day = 0;; day++)
		continue;
	return unused;
}

int main(void)
{
	double began = wall_seconds();
	pthread_t threads[WORKERS + 1];
	for (int i = 0; i <= WORKERS; i++)
		if (pthread_create(&threads[i], NULL, i < WORKERS ? take_orders : forecast, NULL))
			abort();
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
	print_truth("receipt", writing, wall_seconds() - began);
	return 0;
}
