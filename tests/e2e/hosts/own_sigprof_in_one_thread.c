// Profiles itself while its worker blocks every signal. The main thread takes the signals, first
// in a handler and then with sigwaitinfo. They must reach it, and the worker still be sampled.
#include "busy.h"

#include <stdatomic.h>
#include <sys/time.h>

static atomic_int handled;
static atomic_bool done;
static pthread_t main_thread;

static void on_tick(int sig, siginfo_t *info, void *context)
{
	(void)sig, (void)context;
	CHECK(pthread_equal(pthread_self(), main_thread) && info->si_code != SI_QUEUE);
	handled++;
}

static void *work(void *unused)
{
	while (!done)
		busy_work(MS);
	return unused;
}

int main(void)
{
	sigset_t all, none;
	sigfillset(&all);
	sigemptyset(&none);
	main_thread = pthread_self();
	CHECK(sigaction(SIGPROF,
			&(struct sigaction){ .sa_sigaction = on_tick, .sa_flags = SA_SIGINFO },
			NULL) == 0);
	CHECK(pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
	pthread_t worker = start_thread(work);
	CHECK(pthread_sigmask(SIG_SETMASK, &none, NULL) == 0);

	struct timeval period = { 0, 10 * MS };
	CHECK(setitimer(ITIMER_PROF, &(struct itimerval){ period, period }, NULL) == 0);
	while (handled < 30)
		pause();
	CHECK(pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
	for (int i = 0; i < 20; i++) {
		siginfo_t info;
		CHECK(sigwaitinfo(&all, &info) == SIGPROF && info.si_code != SI_QUEUE);
	}
	done = 1;
	join_thread(worker);
	return ok();
}
