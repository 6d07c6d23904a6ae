// Each argument is a word to print; "crash" and "kill" end the program.
#include <signal.h>
#include <stdio.h>
#include <string.h>

static volatile int sum;

__attribute__((constructor)) static void before_main(void)
{
	sum = 1; // RAN
}

static inline __attribute__((always_inline)) void inlined(int n)
{
	sum += n; // RAN
}

__attribute__((noinline)) void never_called(const char *word)
{
	puts(word); // NEVER
}

static int classify(int n)
{
	switch (n) {
	case 0:
		return sum + 5;
	case 7:
		return sum * 3;
	default:
		break;
	}
	if (n > 100) {
		n /= 2;
	} else if (sum) { // RAN
		sum++;
	}
	return n;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 3; i++)
		inlined(classify(i));
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "crash"))
			__builtin_trap();
		if (!strcmp(argv[i], "kill"))
			raise(SIGKILL);
		never_called(argv[i]); // NEVER
	}
	puts("end"); // RAN
	return 0;
}
