/* sampler/modules/dynamic.h: the dynamic section of a loaded ELF object. */
#pragma once
#include <link.h>
#include <stdbool.h>

struct relocations {
	const ElfW(Rela) * items;
	size_t count;
};

struct dynamic {
	uintptr_t bias;
	const ElfW(Sym) * symbols;
	const char *strings;
	const ElfW(Half) * versions;
	const uint32_t *gnu_hash, *old_hash;
	struct relocations relocations[2]; /* The PLT's, and the others. */
};

/* False if it has no symbols. */
bool dynamic_read(const struct dl_phdr_info *object, struct dynamic *out);

/* The object's definition of `name`, in its default version if it has one; or NULL. */
const ElfW(Sym) * dynamic_find(const struct dynamic *dynamic, const char *name);
/* The same for an object that has not been read. */
const ElfW(Sym) * dynamic_find_in(const struct dl_phdr_info *object, const char *name);

struct first_definition {
	uintptr_t address; /* 0 if there is none, or it is chosen as the program starts. */
	struct dl_phdr_info object;
};

/* In the order of loading, which is that of the loader's search. Takes the loader's lock. */
struct first_definition dynamic_first_definition(const char *name);
