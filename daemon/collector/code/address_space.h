/* daemon/collector/code/address_space.h: which code is where in one process, as of the last record
 * read. */
#pragma once
#include "daemon/collector/code/scripts.h"
#include "daemon/collector/code/stack.h"

struct loaded_module {
	uint64_t start, end, bias, identity;
	bool is_sampler;
	bool is_program;
	struct binary *binary;

	/* Kept by ingest/rules_ahead.c. */
	bool has_all_rules;
	int64_t misses, misses_when_given, missed_tick;
};

struct address_space {
	ARRAY(struct loaded_module) modules; /* In order of address. */
	struct binary *generated; /* NULL until a stack holds code outside every module. */
	struct scripts scripts;
};

void address_space_free(struct address_space *space);

/* Takes over the reference to `binary`. Replaces what the module overlaps. */
void address_space_add(struct address_space *space, const struct wire_module *module,
		       struct binary *binary);
void address_space_remove(struct address_space *space, uint64_t start);
/* Borrowed until the next change; NULL outside every module. */
struct loaded_module *address_space_find(const struct address_space *space, uint64_t address);

/* NULL unless the address lies in a module's data. */
struct frame *address_space_variable(const struct address_space *space, uint64_t address);
