/* steps STEP...: does each in turn. See main for the list. */
#include "common.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

KEEP static void work(void)
{
	burn(0.4);
}

KEEP static void later_work(void)
{
	burn(0.4);
}

KEEP static void *work_in_thread(void *unused)
{
	work();
	return unused;
}

KEEP static void rest(void)
{
	double began = wall_seconds();
	REQUIRE(usleep(400000) == 0);
	fprintf(stderr, "seconds rest %f\n", wall_seconds() - began);
}

static void *serve_fault(void *argument)
{
	const struct uffdio_range *range = argument;
	usleep(400000);
	REQUIRE(ioctl((int)range[1].start, UFFDIO_UNREGISTER, range) == 0);
	return NULL;
}

/* The page stays away until another thread gives it up. */
KEEP static void fault(void)
{
	int fd = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
	volatile char *page =
		mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_range range[2] = { { (unsigned long)page, 4096 }, { fd, 0 } };
	pthread_t server;
	REQUIRE(ioctl(fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }) == 0);
	REQUIRE(ioctl(fd, UFFDIO_REGISTER,
		      &(struct uffdio_register){ range[0], UFFDIO_REGISTER_MODE_MISSING, 0 }) == 0);
	REQUIRE(pthread_create(&server, NULL, serve_fault, range) == 0);
	page[0] = 1;
	pthread_join(server, NULL);
}

KEEP static void wait_for_vfork(void)
{
	// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
	if (vfork() == 0) {
		syscall(SYS_nanosleep, &(struct timespec){ 0, 400000000 }, NULL);
		_exit(0);
	}
	// NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
	wait(NULL);
}

KEEP static int sleep_unannounced(void *done)
{
	syscall(SYS_nanosleep, &(struct timespec){ 1, 0 }, NULL);
	*(volatile int *)done = 1;
	return 0;
}

static void clone_thread(void)
{
	static _Alignas(16) char stack[65536];
	static volatile int done;
	REQUIRE(clone(sleep_unannounced, stack + sizeof stack,
		      CLONE_VM | CLONE_SIGHAND | CLONE_THREAD, (void *)&done) > 0);
	while (!done)
		usleep(10000);
}

static void thread(void)
{
	pthread_t id;
	REQUIRE(pthread_create(&id, NULL, work_in_thread, NULL) == 0 &&
		pthread_join(id, NULL) == 0);
}

KEEP static void spin_until_input(void)
{
	char byte;
	REQUIRE(fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK) == 0);
	while (read(STDIN_FILENO, &byte, 1) < 0)
		burn(0.01);
	REQUIRE(fcntl(STDIN_FILENO, F_SETFL, 0) == 0);
}

static int count_descriptors(void)
{
	int count = 0;
	for (int fd = 0; fd < 2048; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

int main(int argc, char **argv)
{
#define STEP(name, action)              \
	if (strcmp(argv[i], name) == 0) \
	(action)
	for (int i = 1; i < argc; i++) {
		STEP("work", work());
		STEP("later", later_work());
		STEP("thread", thread());
		STEP("rest", rest());
		STEP("fault", fault());
		STEP("vfork", wait_for_vfork());
		STEP("clone", clone_thread());
		STEP("meet", meet());
		STEP("spin", spin_until_input());
		STEP("stop", raise(SIGSTOP));
		STEP("hide", prctl(PR_SET_DUMPABLE, 0));
		STEP("name-parent", prctl(PR_SET_PTRACER, getppid()));
		STEP("no-timers", setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){ 0, 0 }));
		STEP("fork", fork() && wait(NULL) ? exit(0) : (void)0);
		STEP("detach", fork() ? exit(0) : (void)0);
		STEP("childless", REQUIRE(waitpid(-1, NULL, WNOHANG) == -1));
		STEP("descriptors", printf("%d\n", count_descriptors()));
		STEP("pid", printf("%d\n", getpid()));
		STEP("_exit", _exit(3));
		STEP("exit_group", syscall(SYS_exit_group, 3));
		STEP("quick_exit", quick_exit(3));
		STEP("abort", abort());
		STEP("segfault", raise(SIGSEGV));
		STEP("exec", execv(argv[0], argv + i));
	}
	return 0;
}
