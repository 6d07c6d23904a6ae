#include "sampler/modules/dynamic.h"

#include <string.h>

/* The loader adds the bias to these entries, unless the section is read-only. */
static const void *pointer_in(const struct dynamic *dynamic, const ElfW(Dyn) * entry)
{
	uintptr_t address = entry->d_un.d_ptr;
	return (const void *)(address < dynamic->bias ? address + dynamic->bias : address);
}

static void take_entry(struct dynamic *dynamic, const ElfW(Dyn) * entry)
{
	const void *pointer = pointer_in(dynamic, entry);
	switch (entry->d_tag) {
	case DT_SYMTAB:
		dynamic->symbols = pointer;
		break;
	case DT_STRTAB:
		dynamic->strings = pointer;
		break;
	case DT_GNU_HASH:
		dynamic->gnu_hash = pointer;
		break;
	case DT_HASH:
		dynamic->old_hash = pointer;
		break;
	case DT_VERSYM:
		dynamic->versions = pointer;
		break;
	case DT_JMPREL:
	case DT_RELA:
		dynamic->relocations[entry->d_tag == DT_RELA].items = pointer;
		break;
	case DT_PLTRELSZ:
	case DT_RELASZ:
		dynamic->relocations[entry->d_tag == DT_RELASZ].count =
			entry->d_un.d_val / sizeof(ElfW(Rela));
		break;
	default:
		break;
	}
}

bool dynamic_read(const struct dl_phdr_info *object, struct dynamic *out)
{
	*out = (struct dynamic){ .bias = object->dlpi_addr };
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		if (object->dlpi_phdr[i].p_type != PT_DYNAMIC)
			continue;
		for (const ElfW(Dyn) *entry = (void *)(out->bias + object->dlpi_phdr[i].p_vaddr);
		     entry->d_tag != DT_NULL; entry++)
			take_entry(out, entry);
	}
	return out->symbols && out->strings;
}

/* Returns the better of `best` and the symbol at `index`. */
static const ElfW(Sym) * consider(const struct dynamic *dynamic, const char *name, uint32_t index,
				  const ElfW(Sym) * best)
{
	enum { HIDDEN_VERSION = 0x8000 };
	const ElfW(Sym) *symbol = &dynamic->symbols[index];
	bool is_outdated = dynamic->versions && dynamic->versions[index] & HIDDEN_VERSION;
	return symbol->st_shndx != SHN_UNDEF && !(best && is_outdated) &&
			       strcmp(dynamic->strings + symbol->st_name, name) == 0
		       ? symbol
		       : best;
}

static const ElfW(Sym) * find_by_gnu_hash(const struct dynamic *dynamic, const char *name)
{
	uint32_t hash = 5381;
	for (const char *at = name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;
	const uint32_t *header = dynamic->gnu_hash;
	uint32_t bucket_count = header[0], first = header[1], filter_words = header[2];
	const uint32_t *buckets = (const void *)((const ElfW(Addr) *)(header + 4) + filter_words),
		       *hashes = buckets + bucket_count;
	const ElfW(Sym) *best = NULL;
	for (uint32_t i = bucket_count ? buckets[hash % bucket_count] : 0; i && i >= first;
	     i = hashes[i - first] & 1 ? 0 : i + 1)
		if ((hashes[i - first] ^ hash) <= 1)
			best = consider(dynamic, name, i, best);
	return best;
}

static const ElfW(Sym) * find_by_old_hash(const struct dynamic *dynamic, const char *name)
{
	uint32_t hash = 0;
	for (const char *at = name; *at; at++) {
		hash = (hash << 4) + (uint8_t)*at;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	uint32_t bucket_count = dynamic->old_hash[0];
	const uint32_t *buckets = dynamic->old_hash + 2, *next = buckets + bucket_count;
	const ElfW(Sym) *best = NULL;
	for (uint32_t i = bucket_count ? buckets[hash % bucket_count] : 0; i; i = next[i])
		best = consider(dynamic, name, i, best);
	return best;
}

const ElfW(Sym) * dynamic_find(const struct dynamic *dynamic, const char *name)
{
	if (dynamic->gnu_hash)
		return find_by_gnu_hash(dynamic, name);
	return dynamic->old_hash ? find_by_old_hash(dynamic, name) : NULL;
}

const ElfW(Sym) * dynamic_find_in(const struct dl_phdr_info *object, const char *name)
{
	struct dynamic dynamic;
	return dynamic_read(object, &dynamic) ? dynamic_find(&dynamic, name) : NULL;
}

struct search {
	const char *name;
	struct first_definition found;
};

static int find_definition(struct dl_phdr_info *object, size_t size, void *context)
{
	(void)size;
	struct search *search = context;
	const ElfW(Sym) *symbol = dynamic_find_in(object, search->name);
	if (symbol && ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
		search->found =
			(struct first_definition){ object->dlpi_addr + symbol->st_value, *object };
	return symbol != NULL;
}

struct first_definition dynamic_first_definition(const char *name)
{
	struct search search = { .name = name };
	dl_iterate_phdr(find_definition, &search);
	return search.found;
}
