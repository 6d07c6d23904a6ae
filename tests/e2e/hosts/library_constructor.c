// A linked library's constructor works, sleeps, calls dlopen and starts a thread.
// It runs before a preloaded profiler's own constructor, so wrappers are entered
// uninitialised and the thread is already there when sampling starts.
// plugin: yes
// link-plugin: yes
#include "busy.h"

#include <dlfcn.h>

#ifdef PLUGIN
#include <poll.h>
#include <semaphore.h>

static pthread_t early_thread;
static sem_t main_started;

static void *work(void *unused)
{
	while (sem_wait(&main_started) != 0)
		CHECK(errno == EINTR);
	busy_work(300 * MS);
	return unused;
}

__attribute__((constructor)) static void set_up(void)
{
	sigset_t mask;
	CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
	CHECK(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
	CHECK(dlopen("libm.so.6", RTLD_NOW));
	CHECK(usleep(MS) == 0);
	CHECK(poll(NULL, 0, 1) == 0);
	CHECK(sem_init(&main_started, 0, 0) == 0);
	early_thread = start_thread(work);
	busy_work(100 * MS);
}

void plugin_finish(void)
{
	CHECK(sem_post(&main_started) == 0);
	join_thread(early_thread);
}
#else
int main(int argc, char **argv)
{
	CHECK(argc > 0);
	void *plugin = dlopen(plugin_path(argv[0]), RTLD_NOW); // already loaded if linked
	CHECK(plugin);
	void (*finish)(void) = (void (*)(void))dlsym(plugin, "plugin_finish");
	CHECK(finish);
	finish();
	return ok();
}
#endif
