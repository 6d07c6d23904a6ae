// Mixes the signal functions of System V and BSD with those of POSIX. All see one mask and one
// action, and work is sampled while SIGPROF is blocked.
// build: -ldl
#include "busy.h"

#include <dlfcn.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define PROF_BIT (1 << (SIGPROF - 1))

// The headers no longer offer these, but old programs are linked to them.
struct sigvec {
	void (*handler)(int);
	int mask, flags;
};
enum { SV_INTERRUPT = 2 };
int old_sigvec(int, const struct sigvec *, struct sigvec *);
__asm__(".symver old_sigvec, sigvec@GLIBC_2.2.5");
int bsd_sigpause(int mask) __asm__("sigpause");
int __sigsuspend(const sigset_t *);

static volatile sig_atomic_t handled;

static void on_signal(int sig)
{
	(void)sig;
	handled++;
}

static int is_blocked(void)
{
	int (*get_mask)(void) = dlsym(RTLD_DEFAULT, "siggetmask"); // Linking it draws a warning.
	sigset_t mask;
	CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0);
	CHECK(sigismember(&mask, SIGPROF) == !!(get_mask() & PROF_BIT));
	return sigismember(&mask, SIGPROF);
}

static void block_by_posix(void)
{
	sigset_t mask;
	sigemptyset(&mask);
	sigaddset(&mask, SIGPROF);
	CHECK(sigprocmask(SIG_BLOCK, &mask, NULL) == 0);
}

static struct sigaction action(void)
{
	struct sigaction found;
	CHECK(sigaction(SIGPROF, NULL, &found) == 0);
	return found;
}

static void try_masks(void)
{
	CHECK(sighold(SIGPROF) == 0 && is_blocked());
	busy_work(100 * MS);
	CHECK(sigrelse(SIGPROF) == 0 && !is_blocked());
	CHECK(sighold(0) == -1 && errno == EINVAL && sigpause(NSIG) == -1);

	block_by_posix();
	CHECK(sigrelse(SIGPROF) == 0 && !is_blocked());
	block_by_posix();
	CHECK(sigsetmask(0) == PROF_BIT && !is_blocked());

	CHECK(sighold(SIGUSR1) == 0 && sighold(SIGUSR2) == 0);
	CHECK(!(sigblock(PROF_BIT) & PROF_BIT));
	CHECK(sigrelse(SIGUSR1) == 0 && is_blocked());
	CHECK(sigset(SIGUSR2, SIG_IGN) == SIG_HOLD && is_blocked());
	CHECK(sigset(SIGUSR2, SIG_HOLD) == SIG_IGN && sigset(SIGKILL, SIG_IGN) == SIG_ERR);
	busy_work(100 * MS);
}

static void try_waits(void)
{
	sigset_t none;
	sigemptyset(&none);
	CHECK(signal(SIGPROF, on_signal) == SIG_DFL);
	CHECK(raise(SIGPROF) == 0 && handled == 0);
	CHECK(sigpause(SIGPROF) == -1 && handled == 1 && is_blocked());
	CHECK(raise(SIGPROF) == 0 && handled == 1);
	CHECK(bsd_sigpause(0) == -1 && handled == 2 && is_blocked());
	CHECK(raise(SIGPROF) == 0 && handled == 2);
	CHECK(__sigsuspend(&none) == -1 && handled == 3 && is_blocked());
}

static void try_actions(void)
{
	struct sigaction found = action();
	CHECK(found.sa_flags & SA_RESTART && sigismember(&found.sa_mask, SIGPROF));
	CHECK(siginterrupt(SIGPROF, 1) == 0 && !(action().sa_flags & SA_RESTART));
	CHECK(signal(SIGPROF, on_signal) == on_signal && !(action().sa_flags & SA_RESTART));
	CHECK(siginterrupt(SIGPROF, 0) == 0 && action().sa_flags & SA_RESTART);

	struct sigvec before;
	CHECK(old_sigvec(SIGPROF, &(struct sigvec){ SIG_DFL, 1, SV_INTERRUPT }, &before) == 0);
	CHECK(before.handler == on_signal && before.mask == PROF_BIT && before.flags == 0);
	CHECK(old_sigvec(SIGPROF, NULL, &before) == 0);
	CHECK(before.handler == SIG_DFL && before.mask == 1 && before.flags == SV_INTERRUPT);
	busy_work(100 * MS);
}

int main(void)
{
	alarm(60); // A wait that misses its signal would never end.
	try_masks();
	try_waits();
	try_actions();
	return ok();
}
