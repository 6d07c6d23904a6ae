// Blocks SIGPROF, sends it, and takes it in each possible way, with work in between.
// It must stay pending until taken, keep its payload, and never come with a tick.
#include "busy.h"

#include <poll.h>
#include <sys/signalfd.h>

// What ppoll() becomes under _FORTIFY_SOURCE.
int __ppoll_chk(struct pollfd *, nfds_t, const struct timespec *, const sigset_t *, size_t);

static volatile sig_atomic_t handled;
static sigset_t prof, none;

static void on_signal(int sig)
{
	(void)sig;
	handled++;
}

static int is_pending(void)
{
	sigset_t pending;
	CHECK(sigpending(&pending) == 0);
	return sigismember(&pending, SIGPROF);
}

static void send_and_work(void)
{
	busy_work(60 * MS);
	CHECK(!is_pending());
	int before = handled;
	CHECK(sigqueue(getpid(), SIGPROF, (union sigval){ .sival_int = 42 }) == 0);
	busy_work(10 * MS);
	CHECK(is_pending() && handled == before);
}

int main(void)
{
	sigaddset(&prof, SIGPROF);
	CHECK(signal(SIGPROF, on_signal) == SIG_DFL && sigprocmask(SIG_BLOCK, &prof, NULL) == 0);

	siginfo_t info;
	send_and_work();
	CHECK(sigwaitinfo(&prof, &info) == SIGPROF && info.si_value.sival_int == 42);
	send_and_work();
	CHECK(sigsuspend(&none) == -1 && handled == 1);
	send_and_work();
	CHECK(ppoll(NULL, 0, NULL, &none) == -1 && handled == 2);
	send_and_work();
	CHECK(__ppoll_chk(NULL, 0, NULL, &none, 0) == -1 && handled == 3);
	send_and_work();
	CHECK(sigprocmask(SIG_UNBLOCK, &prof, NULL) == 0 && handled == 4);
	CHECK(sigprocmask(SIG_BLOCK, &prof, NULL) == 0);

	struct signalfd_siginfo record;
	int fd = signalfd(-1, &prof, SFD_NONBLOCK);
	send_and_work();
	CHECK(read(fd, &record, sizeof record) == sizeof record && record.ssi_int == 42);
	busy_work(20 * MS);
	CHECK(read(fd, &record, sizeof record) == -1 && errno == EAGAIN && handled == 4);
	return ok();
}
