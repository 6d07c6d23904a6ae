// Does all its work inside a plugin and unloads the plugin before exiting.
// A profiler that reads the memory map only at the start or the end cannot name
// the samples; one that pins the plugin changes what dlclose does.
// plugin: yes
#include "busy.h"

#ifdef PLUGIN
int plugin_run(void)
{
	busy_work(400 * MS);
	return 1;
}
#else
#include <dlfcn.h>

int main(int argc, char **argv)
{
	CHECK(argc > 0);
	const char *path = plugin_path(argv[0]);
	void *plugin = dlopen(path, RTLD_NOW);
	CHECK(plugin);
	int (*run)(void) = (int (*)(void))dlsym(plugin, "plugin_run");
	CHECK(run && run() == 1);
	CHECK(dlclose(plugin) == 0);
	CHECK(dlopen(path, RTLD_NOW | RTLD_NOLOAD) == NULL);
	return ok();
}
#endif
