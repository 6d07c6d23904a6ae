/* An event loop that computes for long once, and once waits for long at its usual line. It prints
 * when, by the clock. With an argument it first waits for a line of input. */
#include "common.h"

#include <poll.h>
#include <sys/prctl.h>

static void mark(const char *name)
{
	fprintf(stderr, "at %s %.4f\n", name, clock_seconds(CLOCK_REALTIME));
}

int main(int argc, char **argv)
{
	(void)argv;
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	if (argc > 1)
		meet();
	for (int round = 0; round < 900; round++) {
		if (round == 600)
			mark("asleep");
		poll(NULL, 0, round == 600 ? 400 : 1); /* SITE:idle */
		if (round == 600)
			mark("awake");
		burn(0.0005);
		if (round == 300) {
			mark("from");
			burn(0.3); /* SITE:rebuild */
			mark("to");
		}
	}
	return 0;
}
