// One story for each word that it is given. It is both C and C++.
#include "include/sleepy.h"
#include "tests/api/programs/work.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

WORK(wanted)
WORK(unwanted)
WORK(cart)
WORK(search)
WORK(plain)

static void *in_thread(void *unused)
{
	plain(0.1, 0);
	return unused;
}

static void labels(void)
{
	pthread_t id;
	char route[16];
	sleepy_set_label("tenant", "a,b=<c>");
	for (int i = 0; i < 4; i++) {
		sleepy_set_label("route", (char *)memcpy(route, "/cart", sizeof "/cart"));
		route[0] = 0;
		cart(0.03, 0.02);
		sleepy_set_label("route", "/search");
		search(0.05, 0.01);
	}
	pthread_create(&id, NULL, in_thread, NULL);
	pthread_join(id, NULL);
	if (fork() == 0) {
		wanted(0.1, 0.1);
		_exit(0);
	}
	wait(NULL);
	sleepy_set_label("route", NULL);
	unwanted(0.05, 0.05);
	sleepy_clear_labels();
	plain(0.05, 0.05);
}

static void *bystander(void *unused)
{
	pause();
	return unused;
}

// The collector stops its clocks when it learns of a pause, which may be late.
static void pause_since(double began, const char *name)
{
	sleepy_pause();
	watched_sleep(0);
	printf("seconds %s %f\n", name, seconds_on(CLOCK_MONOTONIC) - began);
}

static void pauses(void)
{
	pthread_t id;
	pause_since(seconds_on(CLOCK_MONOTONIC), "start");
	pthread_create(&id, NULL, bystander, NULL);
	unwanted(0.3, 0.3);
	double resumed = seconds_on(CLOCK_MONOTONIC);
	watched_sleep(0); // Its next look stands for all the time since its last.
	sleepy_resume();
	watched_sleep(0);
	printf("seconds wanted %f\n", wanted(0.2, 0.2));
	pause_since(resumed, "resumed");
	if (fork() == 0) {
		unwanted(0.1, 0.1);
		_exit(0);
	}
	wait(NULL);
	unwanted(0.1, 0.1);
}

static void flicker(void)
{
	for (int i = 0; i < 4000; i++) {
		wanted(0.0001, 0);
		sleepy_pause();
		unwanted(0.0001, 0);
		sleepy_resume();
	}
}

static void answers(void)
{
	char large[SLEEPY_LABEL_BYTES] = "";
	errno = 77;
	int small = sleepy_set_label("k", "v"), keyless = sleepy_set_label(NULL, "v");
	int largest = sleepy_set_label("k", (char *)memset(large, 'x', sizeof large - 3));
	int too_many = sleepy_set_label("l", "v");
	sleepy_pause();
	sleepy_resume();
	printf("%d %d %d %d %d %d\n", sleepy_is_loaded(), small, keyless, largest, too_many, errno);
}

int main(int argc, char **argv)
{
#define STORY(name)                                  \
	if (argc > 1 && strcmp(argv[1], #name) == 0) \
	name()
	STORY(labels);
	STORY(pauses);
	STORY(flicker);
	STORY(answers);
	return 0;
}
