/* shapes SHAPE work|sleep [DEPTH]: computes or sleeps at the end of one kind of stack. */
#include "common.h"

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

static int sleeps, depth;

KEEP static void leaf(void)
{
	if (sleeps)
		usleep(300000);
	else
		burn(0.3);
}

KEEP static void recurse(int left)
{
	if (left > 1)
		recurse(left - 1);
	else
		leaf();
}

KEEP static void deep(void)
{
	recurse(depth);
}

KEEP static void large_inner(void)
{
	volatile char buffer[60000];
	buffer[0] = 1;
	leaf();
}

KEEP static void large(void)
{
	volatile char buffer[100000];
	buffer[0] = 1;
	large_inner();
}

/* Leaves return addresses where the next call's variable-sized frame will be. */
KEEP static void litter(int left)
{
	if (left)
		litter(left - 1);
}

KEEP static void sized_at_run_time(int size)
{
	litter(50);
	volatile char *buffer = alloca(size);
	buffer[0] = 1;
	leaf();
}

KEEP static void variable(void)
{
	litter(200);
	sized_at_run_time(depth + 2000);
}

KEEP static void realigned_inner(int size)
{
	_Alignas(256) volatile char aligned[64];
	volatile char *buffer = alloca(size);
	aligned[0] = buffer[0] = 1;
	leaf();
}

KEEP static void realigned(void)
{
	realigned_inner(depth + 100);
}

KEEP static void handler(int signo)
{
	(void)signo;
	leaf();
}

KEEP static void signalled(void)
{
	static char stack[65536];
	REQUIRE(sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL) == 0);
	REQUIRE(sigaction(SIGTRAP,
			  &(struct sigaction){ .sa_handler = handler,
					       .sa_flags = depth ? SA_ONSTACK : 0 },
			  NULL) == 0);
	__asm__ volatile("int3; nop");
}

KEEP static int compare(const void *a, const void *b)
{
	leaf();
	return a < b;
}

KEEP static void callback(void)
{
	char pair[2] = { 0 };
	qsort(pair, 2, 1, compare);
}

KEEP static void *thread_routine(void *unused)
{
	leaf();
	return unused;
}

KEEP static void thread(void)
{
	pthread_t id;
	REQUIRE(pthread_create(&id, NULL, thread_routine, NULL) == 0 &&
		pthread_join(id, NULL) == 0);
}

KEEP static void coroutine_routine(void)
{
	leaf();
}

KEEP static void coroutine(void)
{
	static ucontext_t back, context;
	static char stack[65536];
	REQUIRE(getcontext(&context) == 0);
	context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
	context.uc_link = &back;
	makecontext(&context, coroutine_routine, 0);
	REQUIRE(swapcontext(&back, &context) == 0);
}

/* With a depth, the generated code keeps something else in its frame pointer. */
KEEP static void generated(void)
{
	unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
	code[3] =
		depth ? 0xfd : code[3]; /* push %rbp; mov %rsp or %rdi,%rbp; call *%rdi; pop; ret */
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	REQUIRE(page != MAP_FAILED && map);
	fprintf(map, "%lx %zx JS:*compiled code\n", (unsigned long)page, sizeof code);
	fclose(map);
	((void (*)(void (*)(void)))memcpy(page, code, sizeof code))(leaf);
}

KEEP static void clock_reads(void)
{
	for (double end = cpu_seconds() + 0.4; cpu_seconds() < end;)
		for (int i = 0; i < 10000; i++)
			wall_seconds();
}

KEEP static void library_calls(void)
{
	const char *volatile text = "";
	volatile size_t sum = 0;
	for (double end = cpu_seconds() + 0.5; cpu_seconds() < end;)
		for (int i = 0; i < 100000; i++)
			sum += strlen(text);
}

int main(int argc, char **argv)
{
#define SHAPE(name)                      \
	if (strcmp(argv[1], #name) == 0) \
	name()
	REQUIRE(argc >= 3);
	sleeps = strcmp(argv[2], "sleep") == 0;
	depth = argc > 3 ? atoi(argv[3]) : 0;
	SHAPE(deep);
	SHAPE(large);
	SHAPE(variable);
	SHAPE(realigned);
	SHAPE(signalled);
	SHAPE(callback);
	SHAPE(thread);
	SHAPE(coroutine);
	SHAPE(generated);
	SHAPE(clock_reads);
	SHAPE(library_calls);
	return 0;
}
