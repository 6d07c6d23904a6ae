/* replies KIND threads|processes MICROSECONDS: a client asks a server and waits for each reply.
 * The server takes three times as long as the client. */
#include "work.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

enum side { CLIENT, SERVER };

struct shared {
	pthread_mutex_t mutex;
	pthread_cond_t condition[2];
	sem_t semaphore[2];
	_Atomic int has_mail[2];
	pid_t pids[2];
	double serving;
};

static struct shared *shared;
static const char *kind;
static int in[2], out[2], epolls[2], rounds;
static double step;
static sigset_t signals;

static void post(enum side from)
{
	enum side to = !from;
	if (IS(kind, "condition")) {
		pthread_mutex_lock(&shared->mutex);
		shared->has_mail[to] = 1;
		pthread_mutex_unlock(&shared->mutex);
		pthread_cond_signal(&shared->condition[to]);
	} else if (IS(kind, "futex")) {
		shared->has_mail[to] = 1;
		syscall(SYS_futex, &shared->has_mail[to], FUTEX_WAKE, 1);
	} else {
		REQUIRE(IS(kind, "semaphore") ? sem_post(&shared->semaphore[to]) == 0
			: IS(kind, "signal")  ? kill(shared->pids[to], SIGUSR1) == 0
					      : write(out[from], "x", 1) == 1);
	}
}

KEEP static void await(enum side side)
{
	char byte;
	if (IS(kind, "condition")) {
		pthread_mutex_lock(&shared->mutex);
		while (!shared->has_mail[side])
			pthread_cond_wait(&shared->condition[side], &shared->mutex);
		pthread_mutex_unlock(&shared->mutex);
	} else if (IS(kind, "futex")) {
		while (!shared->has_mail[side])
			syscall(SYS_futex, &shared->has_mail[side], FUTEX_WAIT, 0, NULL);
	} else if (IS(kind, "semaphore")) {
		REQUIRE(sem_wait(&shared->semaphore[side]) == 0);
	} else if (IS(kind, "signal")) {
		REQUIRE(sigwaitinfo(&signals, NULL) == SIGUSR1);
	} else {
		if (IS(kind, "poll"))
			poll(&(struct pollfd){ in[side], POLLIN, 0 }, 1, -1);
		if (IS(kind, "epoll"))
			epoll_wait(epolls[side], &(struct epoll_event){ 0 }, 1, -1);
		REQUIRE(read(in[side], &byte, 1) == 1);
	}
	shared->has_mail[side] = 0;
}

static void connect_sockets(void)
{
	union {
		struct sockaddr any;
		struct sockaddr_un local;
		struct sockaddr_in inet;
	} address = { .local = { AF_UNIX, "reply.sock" } };
	if (IS(kind, "tcp"))
		address.inet =
			(struct sockaddr_in){ AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };
	socklen_t size = IS(kind, "tcp") ? sizeof address.inet : sizeof address.local;
	int listener = socket(address.any.sa_family, SOCK_STREAM, 0);
	unlink("reply.sock");
	in[CLIENT] = out[CLIENT] = socket(address.any.sa_family, SOCK_STREAM, 0);
	REQUIRE(bind(listener, &address.any, size) == 0 && listen(listener, 1) == 0 &&
		getsockname(listener, &address.any, &size) == 0 &&
		connect(in[CLIENT], &address.any, size) == 0);
	in[SERVER] = out[SERVER] = accept(listener, NULL, NULL);
	fprintf(stderr, "number port %d\n", ntohs(address.inet.sin_port));
}

static void connect_pipes(void)
{
	for (int side = CLIENT; side <= SERVER; side++) {
		const char *name = side == CLIENT ? "replies.fifo" : "requests.fifo";
		int ends[2] = { -1, -1 };
		unlink(name);
		REQUIRE(IS(kind, "fifo") ? mkfifo(name, 0600) == 0 : pipe(ends) == 0);
		in[side] = IS(kind, "fifo") ? open(name, O_RDONLY | O_NONBLOCK) : ends[0];
		out[!side] = IS(kind, "fifo") ? open(name, O_WRONLY) : ends[1];
		REQUIRE(fcntl(in[side], F_SETFL, 0) == 0);
	}
}

static void set_up(int is_shared)
{
	shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_mutexattr_t of_mutex;
	pthread_condattr_t of_condition;
	pthread_mutexattr_init(&of_mutex);
	pthread_condattr_init(&of_condition);
	pthread_mutexattr_setpshared(&of_mutex, is_shared);
	pthread_condattr_setpshared(&of_condition, is_shared);
	pthread_mutex_init(&shared->mutex, &of_mutex);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	if (IS(kind, "pipe") || IS(kind, "fifo"))
		connect_pipes();
	else
		connect_sockets();
	for (int side = CLIENT; side <= SERVER; side++) {
		pthread_cond_init(&shared->condition[side], &of_condition);
		sem_init(&shared->semaphore[side], is_shared, 0);
		epolls[side] = epoll_create1(0);
		epoll_ctl(epolls[side], EPOLL_CTL_ADD, in[side],
			  &(struct epoll_event){ EPOLLIN, { 0 } });
	}
}

static void *serve(void *unused)
{
	for (int i = 0; i < rounds; i++) {
		await(SERVER);
		double began = wall_seconds();
		SPIN(3 * step); /* SITE:serve */
		shared->serving += wall_seconds() - began;
		post(SERVER);
	}
	return unused;
}

static void close_side(enum side side)
{
	close(in[side]);
	close(out[side]);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 4);
	kind = argv[1];
	step = atof(argv[3]) / 1e6;
	rounds = (int)(0.25 / step);
	set_up(IS(argv[2], "processes"));
	shared->pids[CLIENT] = getpid();
	double began = wall_seconds();
	if (IS(argv[2], "threads")) {
		start(serve, NULL);
	} else {
		pid_t child = fork();
		close_side(child ? SERVER : CLIENT);
		if (!child)
			_exit(serve(NULL) != NULL);
		shared->pids[SERVER] = child;
	}
	for (int i = 0; i < rounds; i++) {
		SPIN(step); /* SITE:ask */
		post(CLIENT);
		await(CLIENT); /* SITE:await */
	}
	wait(NULL);
	print_truth("serve", shared->serving, wall_seconds() - began);
	return 0;
}
