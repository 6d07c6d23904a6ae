/* idlers PROCESSES THREADS BUSY: each process has so many threads that wait for the end of input,
 * and so many that compute. Prints a line once all are there. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *idle(void *unused)
{
	char byte;
	while (read(STDIN_FILENO, &byte, 1) > 0)
		continue;
	return unused;
}

static void *compute(void *unused)
{
	for (volatile unsigned turns = 0; turns != 1; turns += 2)
		continue;
	return unused;
}

static void start(void *(*routine)(void *), int count)
{
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, (size_t)256 * 1024);
	for (pthread_t thread; count > 0; count--)
		if (pthread_create(&thread, &small, routine, NULL) != 0)
			abort();
}

int main(int argc, char **argv)
{
	int ready[2];
	char byte = '\n';
	if (argc != 4 || pipe(ready) != 0)
		return 2;
	for (int processes = atoi(argv[1]); processes > 0; processes--) {
		if (fork() == 0) {
			start(idle, atoi(argv[2]) - 1);
			start(compute, atoi(argv[3]));
			_exit(write(ready[1], &byte, 1) != 1 || idle(NULL));
		}
		if (read(ready[0], &byte, 1) != 1)
			return 1;
	}
	if (write(STDOUT_FILENO, &byte, 1) != 1)
		return 1;
	while (wait(NULL) > 0)
		continue;
	return 0;
}
