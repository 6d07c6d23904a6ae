/* An ELF file as the symbolizer sees it: symbols, stubs, DWARF and compressed sections. */
#include "symbolize/module.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

/* Where the seeds have their code. */
enum { FIRST_ADDRESS = 0x200, LAST_ADDRESS = 0xa00, STRIDE = 13, MAX_FRAMES = 8 };

void fuzz(struct bytes input)
{
	AUTO_CLOSE int fd = file_of(input);
	struct module *module;
	struct error err = { "" };
	if (!module_open(fd, "/nowhere/input", &module, &err)) {
		check_error(&err);
		return;
	}
	for (uint64_t address = FIRST_ADDRESS; address < LAST_ADDRESS; address += STRIDE) {
		struct source_frame frames[MAX_FRAMES];
		size_t count = module_lookup(module, address, frames, MAX_FRAMES);
		REQUIRE(count <= MAX_FRAMES);
		for (size_t i = 0; i < count; i++)
			REQUIRE(frames[i].function && !strchr(frames[i].function, 0x1b));
	}
	module_close(module);
}
