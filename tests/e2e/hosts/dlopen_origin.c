// Loads a plugin as "$ORIGIN/name.so", then reads dlerror() after a failed load.
// The loader resolves $ORIGIN and RUNPATH against dlopen's caller, so a profiler
// that wraps dlopen loses the plugin; one that calls dlsym late wipes the error.
// plugin: yes
#include "busy.h"

#ifdef PLUGIN
int plugin_answer = 42;
#else
#include <dlfcn.h>

static void *work(void *unused)
{
	busy_work(300 * MS);
	return unused;
}

int main(int argc, char **argv)
{
	char name[4096];
	CHECK(argc > 0);
	snprintf(name, sizeof name, "$ORIGIN/%s.so", basename(argv[0]));
	void *plugin = dlopen(name, RTLD_NOW);
	CHECK(plugin);
	int *answer = dlsym(plugin, "plugin_answer");
	CHECK(answer && *answer == 42);

	CHECK(dlopen("$ORIGIN/no-such-plugin.so", RTLD_NOW) == NULL);
	run_threads(1, work);
	busy_work(100 * MS);
	CHECK(dlerror() != NULL);
	return ok();
}
#endif
