// Three threads load a plugin, call it and unload it, over and over.
// An unwinder can deadlock on the loader's lock, or read unwind tables of a
// library that has just been unmapped.
// plugin: yes
#include "busy.h"

#ifdef PLUGIN
int plugin_run(int n)
{
	busy_work(100);
	return n + 1;
}
#else
#include <dlfcn.h>

static const char *path;

static void *load_and_unload(void *unused)
{
	for (int i = 0; i < 1000; i++) {
		void *plugin = dlopen(path, RTLD_NOW);
		CHECK(plugin);
		int (*run)(int) = (int (*)(int))dlsym(plugin, "plugin_run");
		CHECK(run && run(i) == i + 1);
		CHECK(dlclose(plugin) == 0);
		busy_work(60);
	}
	return unused;
}

int main(int argc, char **argv)
{
	CHECK(argc > 0);
	path = plugin_path(argv[0]);
	run_threads(3, load_and_unload);
	return ok();
}
#endif
