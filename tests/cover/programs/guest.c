// The first argument names something that a tracer could disturb. It prints "ok" if nothing did.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <assert.h>
#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t handled;
static pthread_barrier_t barrier;

static void count(int signo)
{
	handled += signo > 0;
}

static void reap(pid_t pid)
{
	int status = -1;
	assert(waitpid(pid, &status, 0) == pid && status == 0);
}

static int is_blocked(int signo)
{
	sigset_t mask;
	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	return sigismember(&mask, signo);
}

static void handle_twice(int signo)
{
	signal(signo, count);
	raise(signo);
	raise(signo);
	assert(handled == 2 && !is_blocked(signo));
}

static void trap_handler(void)
{
	handle_twice(SIGTRAP);
}

static void ill_handler(void)
{
	handle_twice(SIGILL);
}

static void ignored(void)
{
	signal(SIGTRAP, SIG_IGN);
	signal(SIGILL, SIG_IGN);
	raise(SIGTRAP);
	raise(SIGILL);
	assert(signal(SIGILL, SIG_DFL) == SIG_IGN);
}

static void blocked(void)
{
	sigset_t mask;
	sigemptyset(&mask);
	sigaddset(&mask, SIGTRAP);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	assert(is_blocked(SIGTRAP) && !is_blocked(SIGILL));
	sigfillset(&mask);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	assert(is_blocked(SIGILL));
	signal(SIGILL, count);
	assert(is_blocked(SIGILL));
	assert(signal(SIGILL, SIG_DFL) == count);
}

static void *race(void *unused)
{
	pthread_barrier_wait(&barrier);
	assert(is_blocked(SIGILL));
	pthread_barrier_wait(&barrier);
	assert(is_blocked(SIGILL)); // THREAD
	return unused;
}

static void threads(void)
{
	sigset_t all;
	pthread_t team[16];
	sigfillset(&all);
	signal(SIGILL, count);
	sigprocmask(SIG_SETMASK, &all, NULL);
	pthread_barrier_init(&barrier, NULL, 16);
	for (int i = 0; i < 16; i++)
		pthread_create(&team[i], NULL, race, NULL);
	for (int i = 0; i < 16; i++)
		pthread_join(team[i], NULL);
	assert(signal(SIGILL, SIG_DFL) == count);
}

static void children(void)
{
	pid_t pid;
	for (int i = 0; i < 20; i++) {
		if (!(pid = fork()))
			_exit(0); // CHILD
		reap(pid);
	}
	// NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork)
	if (!(pid = vfork()))
		_exit(0); // CHILD
	reap(pid);
	char *argv[] = { "guest", "spawned", NULL };
	assert(!posix_spawn(&pid, "/proc/self/exe", NULL, NULL, argv, environ));
	reap(pid);
}

static void spawned(void)
{
	_exit(0); // CHILD
}

static void start_ignored_signals(void)
{
	signal(SIGALRM, SIG_IGN);
	pid_t parent = getpid();
	if (fork())
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == parent && !kill(parent, SIGALRM))
		usleep(2000);
	_exit(0);
}

static void waits(void)
{
	start_ignored_signals();
	sigset_t none;
	sigemptyset(&none);
	assert(epoll_wait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, 100) == 0);
	assert(sigtimedwait(&none, NULL, &(struct timespec){ 0, 100000000 }) < 0 &&
	       errno == EAGAIN);

	signal(SIGUSR1, count);
	if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (pid_t parent = getppid(); !usleep(50000) && !kill(parent, SIGUSR1);)
			continue;
		_exit(0);
	}
	assert(epoll_wait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, -1) < 0 && handled);
}

// Nobody accepts, so once the queue is full a connect lasts until its timeout.
static void connects(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };
	socklen_t size = sizeof address;
	struct timeval timeout = { 0, 100000 };
	int listener = socket(AF_INET, SOCK_STREAM, 0), result = 0;
	assert(bind(listener, (void *)&address, size) == 0 && listen(listener, 0) == 0);
	assert(getsockname(listener, (void *)&address, &size) == 0);
	start_ignored_signals();
	while (result == 0) {
		int fd = socket(AF_INET, SOCK_STREAM, 0);
		assert(setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0);
		result = connect(fd, (void *)&address, size);
	}
	assert(errno == EINPROGRESS);
	assert(setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
	while (accept(listener, NULL, NULL) >= 0)
		continue;
	assert(errno == EAGAIN);
}

static unsigned char sent[1 << 21], got[sizeof sent];

static void fill_sent(void)
{
	for (size_t i = 0; i < sizeof sent; i++)
		sent[i] = i % 251;
}

static pid_t start_slow_reader(int fd)
{
	fill_sent();
	pid_t reader = fork();
	for (size_t done = 0; !reader; usleep(3000))
		if ((done += read(fd, got + done, sizeof got - done)) == sizeof got)
			_exit(memcmp(sent, got, sizeof got) != 0);
	return reader;
}

static void long_write(void)
{
	int ends[2];
	assert(!pipe(ends));
	pid_t reader = start_slow_reader(ends[0]);
	start_ignored_signals();
	assert(write(ends[1], sent, sizeof sent) == sizeof sent);
	reap(reader);
}

static void long_writev(void)
{
	enum { CUT = sizeof sent / 2 + 1 };
	struct iovec parts[] = { { sent, CUT }, { NULL, 0 }, { sent + CUT, sizeof sent - CUT } };
	int ends[2];
	assert(!pipe(ends));
	pid_t reader = start_slow_reader(ends[0]);
	start_ignored_signals();
	assert(writev(ends[1], parts, 3) == sizeof sent);
	reap(reader);
}

static void broken_pipe(void)
{
	int ends[2];
	assert(!pipe(ends));
	signal(SIGPIPE, SIG_IGN);
	pid_t reader = fork();
	if (!reader)
		_exit(read(ends[0], got, 1) != 1);
	close(ends[0]);
	ssize_t count = write(ends[1], sent, sizeof sent);
	assert(count > 0 && count < (ssize_t)sizeof sent);
	reap(reader);
}

static void long_receive(void)
{
	enum { PIECE = sizeof sent / 32 };
	int ends[2];
	assert(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	fill_sent();
	pid_t writer = fork();
	for (size_t done = 0; !writer; usleep(3000))
		if ((done += write(ends[1], sent + done, PIECE)) == sizeof sent)
			_exit(0);
	start_ignored_signals();
	assert(recv(ends[0], got, sizeof got, MSG_WAITALL) == sizeof got);
	assert(!memcmp(sent, got, sizeof got));
	reap(writer);
}

static void stops(void)
{
	int status;
	pid_t pid = fork();
	if (!pid)
		_exit(raise(SIGSTOP));
	assert(waitpid(pid, &status, WUNTRACED) == pid && WSTOPSIG(status) == SIGSTOP);
	kill(pid, SIGCONT);
	reap(pid);
}

static void traces(void)
{
	int status;
	pid_t pid = fork();
	if (!pid) {
		assert(!ptrace(PTRACE_TRACEME, 0, 0, 0));
		_exit(0);
	}
	reap(pid);
	if (!(pid = fork()))
		_exit(pause());
	assert(!ptrace(PTRACE_ATTACH, pid, 0, 0));
	assert(waitpid(pid, &status, 0) == pid && WSTOPSIG(status) == SIGSTOP);
	kill(pid, SIGKILL);
}

static void undumpable(void)
{
	prctl(PR_SET_DUMPABLE, 0);
	pid_t pid = fork();
	if (!pid)
		_exit(0);
	reap(pid);
}

static void *exec_spawned(void *unused)
{
	puts("ok");
	fflush(stdout);
	execl("/proc/self/exe", "guest", "spawned", NULL);
	return unused;
}

static void thread_execs(void)
{
	pthread_create(&(pthread_t){ 0 }, NULL, exec_spawned, NULL);
	pause();
}

static void *churn(void *unused)
{
	for (;;) {
		pid_t pid = fork();
		if (!pid)
			_exit(0);
		waitpid(pid, NULL, 0);
	}
	return unused;
}

// No child may be left stopped for ever, holding the pipe, because its parent died in mid-fork.
static void killed_in_fork(void)
{
	int ends[2];
	assert(!pipe(ends));
	for (int i = 0; i < 30; i++) {
		pid_t pid = fork();
		if (!pid) {
			pthread_create(&(pthread_t){ 0 }, NULL, churn, NULL);
			churn(NULL);
		}
		usleep(100 * i);
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
	close(ends[1]);
	assert(read(ends[0], &(char){ 0 }, 1) == 0);
}

static void leaks(void)
{
	for (int i = 0; i < 10; i++)
		handled = !strdup("lost");
}

static void lingers(void)
{
	printf("%d\n", getpid());
	fflush(stdout);
	getchar();
	handled++; // LATE
}

static void daemonizes(void)
{
	if (fork())
		_exit(0);
	lingers();
}

// clang-format off
#define CASE(name) { #name, name }
// clang-format on

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { CASE(trap_handler), CASE(ill_handler),	CASE(ignored),
		      CASE(blocked),	  CASE(threads),	CASE(children),
		      CASE(spawned),	  CASE(waits),		CASE(long_write),
		      CASE(stops),	  CASE(traces),		CASE(undumpable),
		      CASE(thread_execs), CASE(leaks),		CASE(lingers),
		      CASE(daemonizes),	  CASE(killed_in_fork), CASE(long_writev),
		      CASE(long_receive), CASE(broken_pipe),	CASE(connects) };
	size_t i = 0;
	while (argc > 1 && strcmp(cases[i].name, argv[1]) != 0)
		i++;
	cases[i].run();
	puts("ok");
}
