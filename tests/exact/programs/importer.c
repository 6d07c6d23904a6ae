// Prints what it gets from libraries, which must not depend on whether the calls are counted.
#include "tests/exact/programs/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static

static jmp_buf escape;
static void (*volatile const release)(void *) = free;
static struct pair (*volatile kept)(long);

WIDE APART void vectors(void)
{
	vector result = wide((vector){ 1, 2, 3, 4 }, (vector){ 5, 6, 7, 8 });
	printf("%g %g %g %g\n", result[0], result[1], result[2], result[3]);
}

APART void arguments(void)
{
	for (int i = 0; i < 3; i++) {
		_Complex long double z = precise(1 + i); // SITE:precise
		struct pair pair = paired(i);
		printf("%g %g %.20Lg %Lg %ld %ld %d\n",
		       many(1, 2, 3, 4, 5, 6, 7, 8, 0.5, (struct large){ { 0, 0, 0, 0, i } }),
		       variadic(10, 1., 2., 3., 4., 5., 6., 7., 8., 9., 10.), __real__ z,
		       __imag__ z, pair.first, pair.second, indirect());
		if (__builtin_cpu_supports("avx"))
			vectors();
	}
	errno = 77;
	long number = jumps_on("12");
	printf("%ld %d\n", number, errno);
}

APART int compare(const void *a, const void *b)
{
	if (paired(0).first)
		longjmp(escape, 1);
	return a < b;
}

APART void returns(void)
{
	int numbers[2] = { 0, 0 }, status;
	for (volatile int i = 0; i < 5; i++)
		if (!setjmp(escape))
			qsort(numbers, 2, sizeof *numbers, compare);
	pid_t child = vfork(); // NOLINT(clang-analyzer-security.*): it returns twice.
	if (!child)
		_exit(3);
	waitpid(child, &status, 0);
	printf("%d\n", WEXITSTATUS(status));
}

static void clean_up(void *text)
{
	puts(text);
}

static void *cancelled(void *unused)
{
	pthread_cleanup_push(clean_up, "cleaned up");
	pause();
	pthread_cleanup_pop(0);
	return unused;
}

APART void identities(void)
{
	void *frames[16];
	Dl_info info;
	free(strdup("called, and its address taken"));
	dladdr((void *)free, &info);
	printf("%d %d %d %d\n", is_free(free), release == free,
	       dlsym(RTLD_DEFAULT, "free") == (void *)free, !strstr(info.dli_fname, "sleepy"));
	kept = paired;
	printf("%d\n", backtrace(frames, 16));
}

int main(void)
{
	pthread_t id;
	arguments();
	returns();
	identities();
	pthread_create(&id, NULL, cancelled, NULL);
	pthread_cancel(id);
	pthread_join(id, NULL);
	void *plugin = dlopen("one.so", RTLD_LAZY); // Found by this program's RUNPATH.
	((void (*)(int))dlsym(plugin, "run"))(25);
	exit(0);
}
