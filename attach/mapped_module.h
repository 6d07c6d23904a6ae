/* attach/mapped_module.h: the record for a module of another process, from its headers in memory,
 * which are those of the file that was loaded whatever has become of that since. */
#pragma once
#include "attach/maps.h"

struct mapped_module {
	struct wire_module *record;
	int file; /* A deleted file that could still be opened, or -1. */
};

/* `header` is the address of the file's first byte, and `path` is as /proc/PID/maps has it. False
 * if the mapping is no code of an ELF file. */
bool mapped_module_read(const struct layout *layout, const struct code_mapping *mapping,
			uint64_t header, const char *path, struct mapped_module *out);
/* The same for other memory that stands in the place of that file's code, as huge pages do. */
bool mapped_module_read_moved(const struct layout *layout, const struct code_mapping *mapping,
			      uint64_t header, const char *path, struct mapped_module *out);
void mapped_module_free(struct mapped_module *module);
