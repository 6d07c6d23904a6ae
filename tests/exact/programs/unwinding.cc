// Throws straight out of imported functions, and takes backtraces from a signal at any point.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <execinfo.h>
#include <sys/time.h>

static void *root;
static volatile long traced, lost;

static void *outermost_frame()
{
	void *frames[64];
	return frames[backtrace(frames, 64) - 1];
}

static void trace(int)
{
	traced = traced + 1;
	lost = lost + (outermost_frame() != root);
}

static int refuse(const void *, const void *)
{
	throw 1;
}

int main(int, char **argv)
{
	int caught = 0, numbers[2] = { 0, 0 };
	for (int i = 0; i < 100; i++) {
		try {
			try {
				std::qsort(numbers, 2, sizeof *numbers, refuse);
			} catch (...) {
				caught++;
				throw;
			}
		} catch (int) {
			caught++;
		}
		try {
			throw 1;
		} catch (int) {
			caught++;
		}
	}

	root = outermost_frame();
	std::signal(SIGALRM, trace);
	itimerval often = { { 0, 200 }, { 0, 200 } }, never = {};
	setitimer(ITIMER_REAL, &often, nullptr);
	for (volatile size_t sum = 0; traced < 3000;)
		sum = sum + std::strlen(argv[0]);
	setitimer(ITIMER_REAL, &never, nullptr);
	std::printf("caught %d, lost %ld\n", caught, lost);
}
