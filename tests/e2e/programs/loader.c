/* loader STEP...: `open PATH`, `mopen PATH`, `run`, `close`, `remove PATH`, or `sh COMMAND`. */
#include "common.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
	void *library = NULL;
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "open") == 0)
			REQUIRE((library = dlopen(argv[++i], RTLD_NOW)));
		else if (strcmp(argv[i], "mopen") == 0)
			REQUIRE((library = dlmopen(LM_ID_NEWLM, argv[++i], RTLD_NOW)));
		else if (strcmp(argv[i], "run") == 0)
			((void (*)(void))dlsym(library, "library_run"))();
		else if (strcmp(argv[i], "close") == 0)
			REQUIRE(library && dlclose(library) == 0);
		else if (strcmp(argv[i], "remove") == 0)
			REQUIRE(unlink(argv[++i]) == 0);
		else
			REQUIRE(system(argv[++i]) == 0);
	}
	return 0;
}
