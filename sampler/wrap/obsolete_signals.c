/* The signal functions of System V and BSD. libc's own reach sigprocmask(), sigsuspend() and
 * sigaction() by internal calls, which pass our wrappers by. */
#include "sampler/signal/mask.h"
#include "sampler/wrap/wrap.h"

/* System V's take one signal. */

static int mask_one(int how, int signo, sigset_t *before)
{
	sigset_t one = { { 0 } };
	return sigaddset(&one, signo) == 0 ? sigprocmask(how, &one, before) : -1;
}

EXPORT int sighold(int signo)
{
	return mask_one(SIG_BLOCK, signo, NULL);
}

EXPORT int sigrelse(int signo)
{
	return mask_one(SIG_UNBLOCK, signo, NULL);
}

EXPORT sighandler_t sigset(int signo, sighandler_t handler)
{
	bool holds = handler == SIG_HOLD;
	struct sigaction action = { .sa_handler = handler }, before = { 0 };
	sigset_t mask = { { 0 } };
	if (sigaction(signo, holds ? NULL : &action, &before) != 0 ||
	    mask_one(holds ? SIG_BLOCK : SIG_UNBLOCK, signo, &mask) != 0)
		return SIG_ERR;
	return sigismember(&mask, signo) ? SIG_HOLD : before.sa_handler;
}

EXPORT int sigignore(int signo)
{
	return sigaction(signo, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
}

/* BSD's take the first 32 signals as the bits of an int. */

static sigset_t from_bits(int bits)
{
	return (sigset_t){ { (unsigned)bits } };
}

static int mask_bits(int how, int bits)
{
	sigset_t set = from_bits(bits), before = { { 0 } };
	return sigprocmask(how, &set, &before) == 0 ? (int)before.__val[0] : -1;
}

EXPORT int sigblock(int bits)
{
	return mask_bits(SIG_BLOCK, bits);
}

EXPORT int sigsetmask(int bits)
{
	return mask_bits(SIG_SETMASK, bits);
}

EXPORT int siggetmask(void)
{
	return mask_bits(SIG_BLOCK, 0);
}

/* Only programs that were linked before glibc 2.21 have this one. */
struct sigvec {
	sighandler_t handler;
	int mask, flags;
};

enum { SV_ONSTACK = 1, SV_INTERRUPT = 2, SV_RESETHAND = 4 };

EXPORT int sigvec(int signo, const struct sigvec *vector, struct sigvec *before);

int sigvec(int signo, const struct sigvec *vector, struct sigvec *before)
{
	struct sigaction action = { 0 }, was = { 0 };
	if (vector) {
		action.sa_handler = vector->handler;
		action.sa_mask = from_bits(vector->mask);
		action.sa_flags = (vector->flags & SV_ONSTACK ? SA_ONSTACK : 0) |
				  (vector->flags & SV_INTERRUPT ? 0 : SA_RESTART) |
				  (vector->flags & SV_RESETHAND ? (int)SA_RESETHAND : 0);
	}
	if (sigaction(signo, vector ? &action : NULL, &was) != 0)
		return -1;
	if (before) {
		before->handler = was.sa_handler;
		before->mask = (int)was.sa_mask.__val[0];
		before->flags = (was.sa_flags & SA_ONSTACK ? SV_ONSTACK : 0) |
				(was.sa_flags & SA_RESTART ? 0 : SV_INTERRUPT) |
				(was.sa_flags & SA_RESETHAND ? SV_RESETHAND : 0);
	}
	return 0;
}

/* Both have a sigpause(). The symbol of that name is BSD's, and the headers mean System V's. */

EXPORT int pause_by_bits(int bits) __asm__("sigpause");
EXPORT int pause_for_one(int signo) __asm__("__xpg_sigpause");
EXPORT int pause_either_way(int signo_or_bits, int is_signo) __asm__("__sigpause");

int pause_by_bits(int bits)
{
	sigset_t mask = from_bits(bits);
	return sigsuspend(&mask);
}

int pause_for_one(int signo)
{
	sigset_t mask = { { 0 } };
	if (sigprocmask(SIG_BLOCK, NULL, &mask) != 0 || sigdelset(&mask, signo) != 0)
		return -1;
	return sigsuspend(&mask);
}

int pause_either_way(int signo_or_bits, int is_signo)
{
	return is_signo ? pause_for_one(signo_or_bits) : pause_by_bits(signo_or_bits);
}
