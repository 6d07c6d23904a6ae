// A plugin that is opened with RTLD_DEEPBIND resets and blocks signals, and starts a thread.
// It binds to libc before any preload, so a profiler's wrappers would not see any of that.
// plugin: yes
#include "busy.h"

#ifdef PLUGIN
static void *work(void *unused)
{
	busy_work(300 * MS);
	return unused;
}

void run_plugin(void)
{
	struct sigaction action;
	CHECK(sigaction(SIGPROF, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
	for (int signo = 1; signo < SIGRTMIN - 2; signo++)
		signal(signo, SIG_DFL);
	sigset_t all;
	sigfillset(&all);
	CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
	run_threads(1, work);
	CHECK(pthread_sigmask(SIG_UNBLOCK, &all, NULL) == 0);
	work(NULL);
}
#else
#include <dlfcn.h>

static void use_plugin(const char *path, int binding)
{
	void *plugin = dlopen(path, binding | RTLD_DEEPBIND);
	CHECK(plugin);
	void (*run)(void) = dlsym(plugin, "run_plugin");
	CHECK(run);
	run();
	CHECK(dlclose(plugin) == 0);
}

int main(int argc, char **argv)
{
	CHECK(argc > 0);
	use_plugin(plugin_path(argv[0]), RTLD_LAZY);
	use_plugin(plugin_path(argv[0]), RTLD_NOW);
	return ok();
}
#endif
