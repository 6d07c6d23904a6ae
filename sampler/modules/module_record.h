/* sampler/modules/module_record.h: describing one loaded ELF object. Safe in signal context. */
#pragma once
#include "common/protocol/wire.h"

#include <link.h>
#include <stdbool.h>

struct loaded_object {
	uintptr_t bias;
	const char *name; /* The loader's: empty for the program. */
	const ElfW(Phdr) * segments;
	size_t segment_count;
};

union module_record {
	struct wire_module module;
	char bytes[512]; /* Longer paths keep their end. */
};

/* Tells an object from the one that was at its address before. Never 0. */
uint64_t module_fingerprint(const struct loaded_object *object);

/* False if the object has no code. */
bool module_record_fill(union module_record *record, const struct loaded_object *object);

long module_open_file(const struct wire_module *module); /* Or a negated errno. */
