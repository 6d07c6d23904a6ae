/* Does over and over, until its input ends, all that a careless stop would disturb. Prints "ok". */
#include "tests/e2e/programs/common.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum { SIZE = 1 << 21, THIRD = SIZE / 3, SIGNALS = 20 };

static char sent[SIZE], received[SIZE], noise[SIZE];
static int pipe_ends[2], socket_ends[2], file;
static volatile sig_atomic_t handled;
static pthread_t first;

static void *receive(void *unused)
{
	for (;;) {
		for (ssize_t done = 0, size; done < 3 * SIZE; done += size) {
			size = read(pipe_ends[0], received, SIZE - done % SIZE);
			REQUIRE(size > 0 && memcmp(received, sent + done % SIZE, size) == 0);
		}
		for (int i = 0; i < 3; i++)
			REQUIRE(recv(socket_ends[0], received, SIZE, MSG_WAITALL) == SIZE &&
				memcmp(received, sent, SIZE) == 0);
	}
	return unused;
}

KEEP static void transfer(void)
{
	struct iovec parts[] = { { sent, THIRD }, { NULL, 0 }, { sent + THIRD, SIZE - THIRD } };
	REQUIRE(write(pipe_ends[1], sent, SIZE) == SIZE);
	REQUIRE(writev(pipe_ends[1], parts, 3) == SIZE);
	REQUIRE(send(socket_ends[1], sent, SIZE, 0) == SIZE);
	REQUIRE(sendmsg(socket_ends[1], &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 3 }, 0) ==
		SIZE);
	REQUIRE(sendfile(socket_ends[1], file, &(off_t){ 0 }, SIZE) == SIZE);
	REQUIRE(getrandom(noise, SIZE / 4, 0) == SIZE / 4);
}

static void wait_briefly(int epoll)
{
	sigset_t never;
	sigemptyset(&never);
	sigaddset(&never, SIGUSR2);
	for (int i = 0; i < 2000; i++)
		REQUIRE(epoll_wait(epoll, &(struct epoll_event){ 0 }, 1, i % 500 == 0) == 0);
	for (int i = 0; i < 100; i++)
		REQUIRE(sigtimedwait(&never, NULL, &(struct timespec){ 0, 1000 }) < 0 &&
			errno == EAGAIN);
}

static void count(int signo)
{
	handled += signo != 0;
}

static void *send_signals(void *unused)
{
	for (int i = 0; i < SIGNALS; i++) {
		usleep(100);
		REQUIRE(pthread_kill(first, SIGRTMIN) == 0); /* These queue, so each must arrive. */
	}
	return unused;
}

/* A signal with a handler may cut this transfer short, but the count must be true. */
KEEP static void take_signals(void)
{
	pthread_t sender;
	handled = 0;
	REQUIRE(pthread_create(&sender, NULL, send_signals, NULL) == 0);
	for (ssize_t done = 0, size; done < SIZE; done += size)
		REQUIRE((size = write(pipe_ends[1], sent + done, SIZE - done)) > 0);
	pthread_join(sender, NULL);
	sched_yield(); /* Any that are pending arrive on the way back. */
	REQUIRE(handled == SIGNALS);
}

/* Only a traced thread is woken by these. */
static void *send_ignored_signals(void *unused)
{
	while (pthread_kill(first, SIGURG) == 0)
		usleep(500);
	return unused;
}

int main(void)
{
	pthread_t thread;
	int epoll = epoll_create1(0);
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	signal(SIGRTMIN, count);
	first = pthread_self();
	REQUIRE(getrandom(sent, SIZE, 0) == SIZE && pipe(pipe_ends) == 0 &&
		socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends) == 0);
	file = open(".", O_TMPFILE | O_RDWR, 0600);
	REQUIRE(write(file, sent, SIZE) == SIZE &&
		pthread_create(&thread, NULL, receive, NULL) == 0);
	REQUIRE(pthread_create(&thread, NULL, send_ignored_signals, NULL) == 0);
	meet();
	while (poll(&(struct pollfd){ .events = POLLIN }, 1, 0) == 0) {
		take_signals();
		transfer();
		wait_briefly(epoll);
	}
	puts("ok");
	return 0;
}
