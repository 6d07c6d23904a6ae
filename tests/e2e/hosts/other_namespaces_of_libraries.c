// Works in a plugin that has no start-up code, loaded with RTLD_DEEPBIND and with dlmopen.
// No hook of a preloaded library hears of either.
// build: -Wl,-init=no_start_up_code
// plugin: yes
#include "busy.h"

#ifdef PLUGIN
void no_start_up_code(void)
{
}

int plugin_run(void)
{
	busy_work(150 * MS);
	return 1;
}
#else
#include <dlfcn.h>

int main(int argc, char **argv)
{
	CHECK(argc > 0);
	for (int i = 0; i < 2; i++) {
		const char *path = plugin_path(argv[0]);
		void *plugin = i ? dlmopen(LM_ID_NEWLM, path, RTLD_NOW)
				 : dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
		CHECK(plugin);
		int (*run)(void) = (int (*)(void))dlsym(plugin, "plugin_run");
		CHECK(run && run() == 1 && dlclose(plugin) == 0);
	}
	return ok();
}
#endif
