// A C program loads a plugin whose thread ends by pthread_exit with a cleanup pending.
// A preloaded library that links libunwind puts a second exception runtime in the
// global scope: the process crashes or, in C++, the destructor silently never runs.
// build: -fexceptions
// plugin: yes
#include "busy.h"

#include <dlfcn.h>

#ifdef PLUGIN
static int cleaned;

static void clean_up(int *unused)
{
	(void)unused;
	cleaned = 1;
}

static void *work(void *unused)
{
	__attribute__((cleanup(clean_up))) int guard = 0;
	busy_work(300 * MS);
	pthread_exit(unused);
}

int plugin_run(void)
{
	join_thread(start_thread(work));
	return cleaned;
}
#else
int main(int argc, char **argv)
{
	CHECK(argc > 0);
	void *plugin = dlopen(plugin_path(argv[0]), RTLD_NOW);
	CHECK(plugin);
	int (*run)(void) = (int (*)(void))dlsym(plugin, "plugin_run");
	CHECK(run && run());
	return ok();
}
#endif
