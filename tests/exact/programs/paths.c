// One story for each word that it is given. Every story calls leaf() a known number of times.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static
#define INLINED __attribute__((always_inline)) static inline
#define UNSEEN __attribute__((no_instrument_function)) static

static volatile long sink;
static sigjmp_buf escape;

APART void leaf(void)
{
	sink++;
}

INLINED void inlined(void)
{
	leaf(); // SITE:inlined
}

APART void sites(void)
{
	for (int i = 0; i < 3; i++)
		leaf(); // SITE:thrice
	leaf();		// SITE:once
	inlined();	// SITE:outer
}

APART void descend(long depth)
{
	if (depth)
		descend(depth - 1);
	else
		leaf();
}

APART void branch(int depth)
{
	if (depth == 0)
		return;
	branch(depth - 1); // SITE:left
	branch(depth - 1); // SITE:right
}

APART void recursion(void)
{
	descend(3);
	branch(20);
}

APART void abyss(void)
{
	descend(50000);
	leaf();
}

APART void right(int depth);

APART void left(int depth)
{
	if (depth)
		left(depth - 1), right(depth - 1);
}

APART void right(int depth)
{
	if (depth)
		left(depth - 1), right(depth - 1);
}

APART void explosion(void)
{
	left(19);
	leaf();
}

APART void jumper(void)
{
	siglongjmp(escape, 1);
}

APART void by_way_of(void)
{
	jumper();
}

APART void roomy(void)
{
	volatile char room[20000];
	room[sink % sizeof room] = 0;
	leaf();
}

APART void jumps(void)
{
	static void (*volatile const steps[])(void) = { jumper, roomy, by_way_of, by_way_of, leaf };
	for (volatile int i = 0; i < 500; i++)
		if (!sigsetjmp(escape, 0))
			steps[i % 5]();
}

enum { STACK_SIZE = 1 << 16 };
static volatile long handled;

APART void in_handler(void)
{
	handled++;
}

APART void handler(int signo)
{
	(void)signo;
	in_handler();
}

APART void storm(int flags, char *stack)
{
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE }, NULL);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 50 }, { 0, 50 } }, NULL);
	for (long wanted = handled + 2000; handled < wanted;)
		leaf();
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
}

APART void signals(void)
{
	static char far[STACK_SIZE];
	char local[STACK_SIZE];
	storm(0, far);
	storm(SA_ONSTACK, local);
	storm(SA_ONSTACK, far);
	printf("calls leaf %ld\ncalls in_handler %ld\n", sink, handled);
}

APART void *worker(void *count)
{
	char name[16];
	snprintf(name, sizeof name, "worker %ld", (long)count);
	for (long i = 0; i < (long)count; i++)
		leaf();
	pthread_setname_np(pthread_self(), name);
	pthread_exit(NULL);
}

APART void threads(void)
{
	pthread_t ids[4];
	for (long i = 0; i < 4; i++)
		pthread_create(&ids[i], NULL, worker, (void *)(100000 * (i + 1)));
	for (int i = 0; i < 4; i++)
		pthread_join(ids[i], NULL);
}

APART void crowd(void)
{
	for (int i = 0; i < 3000; i++) {
		pthread_t id;
		pthread_create(&id, NULL, worker, (void *)2);
		pthread_join(id, NULL);
	}
}

APART void forks(void)
{
	leaf();
	pid_t child = fork();
	for (int i = 0; i < (child ? 10 : 100); i++)
		leaf();
	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
	printf("pid child %d\npid parent %d\n", child, getpid());
}

APART void killed(void)
{
	sites();
	raise(SIGKILL);
}

static ucontext_t scheduler, coroutine;

APART void routine(void)
{
	for (;;) {
		leaf();
		swapcontext(&coroutine, &scheduler);
	}
}

APART void coroutines(void)
{
	char local[STACK_SIZE];
	for (int round = 0; round < 3; round++) {
		char *far = round ? malloc(1 << 20) : NULL;
		getcontext(&coroutine);
		coroutine.uc_stack = (stack_t){ .ss_sp = far ?: local, .ss_size = STACK_SIZE };
		makecontext(&coroutine, routine, 0);
		for (int i = 0; i < 10; i++) {
			swapcontext(&scheduler, &coroutine);
			inlined();
		}
		free(far);
	}
}

APART void plugins(void)
{
	for (int i = 0; i < 10; i++) {
		void *plugin = dlopen(i % 2 ? "./one.so" : "./two.so", RTLD_LAZY);
		((void (*)(int))dlsym(plugin, "run"))(i % 2 ? 1 : 100);
		dlclose(plugin);
	}
}

UNSEEN double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

UNSEEN void nap(const char *name)
{
	double began = now();
	usleep(50000);
	printf("seconds %s %f\n", name, now() - began);
}

APART void napper(void)
{
	nap("napper");
	siglongjmp(escape, 1);
}

APART void *sleeper(void *unused)
{
	sink = 1;
	pause();
	return unused;
}

APART void times(void)
{
	pthread_t id;
	double began = now();
	pthread_create(&id, NULL, sleeper, NULL);
	while (!sink)
		continue;
	if (!sigsetjmp(escape, 0))
		napper();
	nap("times");
	printf("seconds all %f\n", now() - began);
}

// Calls leaf() a thousand times for each byte that it reads, and answers. After any but `x` it
// computes for a while, and `c` also closes its descriptors.
APART void serve(void)
{
	for (char byte; read(0, &byte, 1) == 1;) {
		for (int fd = 3; byte == 'c' && fd < 1024; fd++)
			close(fd);
		for (int i = 0; i < 1000; i++)
			leaf();
		for (double end = now() + 0.2; byte != 'x' && now() < end;)
			continue;
		puts("done");
		fflush(stdout);
	}
}

APART void *outlive(void *first)
{
	pthread_join((pthread_t)first, NULL);
	return NULL;
}

// The process ends with its last thread, which has been taken down by then.
APART void orphans(void)
{
	pthread_t id;
	atexit(sites);
	pthread_create(&id, NULL, outlive, (void *)pthread_self());
	pthread_exit(NULL);
}

int main(int argc, char **argv)
{
#define STORY(name)                                  \
	if (argc > 1 && strcmp(argv[1], #name) == 0) \
	name()
	STORY(sites);
	STORY(recursion);
	STORY(abyss);
	STORY(explosion);
	STORY(jumps);
	STORY(signals);
	STORY(threads);
	STORY(crowd);
	STORY(orphans);
	STORY(forks);
	STORY(killed);
	STORY(coroutines);
	STORY(plugins);
	STORY(times);
	STORY(serve);
	return 0;
}
