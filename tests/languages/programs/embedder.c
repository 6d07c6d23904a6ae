/* embedder LIBRARY CODE: runs Python's code in a library that it opens for itself alone. */
#include "tests/e2e/programs/common.h"

#include <dlfcn.h>

KEEP static int run_script(void *library, const char *code)
{
	((void (*)(void))dlsym(library, "Py_Initialize"))();
	return ((int (*)(const char *))dlsym(library, "PyRun_SimpleString"))(code);
}

int main(int argc, char **argv)
{
	void *library = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
	REQUIRE(library);
	return run_script(library, argv[2]);
}
