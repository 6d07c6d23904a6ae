#include "service/optional_library.h"

#include <dlfcn.h>
#include <string.h>

bool optional_library_load(const struct optional_library *library, void *pointers,
			   struct error *err)
{
	void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
	size_t found = 0;
	for (void *function; handle && found < library->symbol_count &&
			     (function = dlsym(handle, library->symbols[found]));)
		memcpy((void **)pointers + found++, &function, sizeof function);
	return found == library->symbol_count ||
	       error_set(err, "%s needs the package %s: %s", library->needed_by, library->package,
			 dlerror());
}
