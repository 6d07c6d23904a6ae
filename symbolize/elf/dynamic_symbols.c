#include "symbolize/elf/dynamic_symbols.h"

#include <string.h>

enum table { SYMBOLS, STRINGS, VERSIONS, HASH, GNU_HASH, TABLE_COUNT };
enum { SMALLEST_PAGE = 4096 };

struct dynamic_tables {
	uint64_t address[TABLE_COUNT]; /* 0 if there is none. */
	uint64_t strings_size;
};

static struct dynamic_tables read_dynamic_segment(const struct elf_file *file)
{
	static const int64_t tags[TABLE_COUNT] = { DT_SYMTAB, DT_STRTAB, DT_VERSYM, DT_HASH,
						   DT_GNU_HASH };
	struct dynamic_tables tables = { 0 };
	const GElf_Phdr *segment = elf_file_segment(file, PT_DYNAMIC);
	size_t entry_size = gelf_fsize(file->elf, ELF_T_DYN, 1, EV_CURRENT);
	if (!segment || !entry_size)
		return tables;
	Elf_Data *entries =
		elf_file_loaded(file, segment->p_vaddr, segment->p_filesz / entry_size, ELF_T_DYN);
	GElf_Dyn entry;
	for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag == DT_STRSZ)
			tables.strings_size = entry.d_un.d_val;
		for (int table = 0; table < TABLE_COUNT; table++)
			if (entry.d_tag == tags[table])
				tables.address[table] = entry.d_un.d_ptr;
	}
	return tables;
}

/* In an image taken from memory, glibc has added the load bias to the addresses. Linkers put the
 * first table in the first page, which gives the bias away; the caller checks the result. */
static void remove_load_bias(const struct elf_file *file, struct dynamic_tables *tables)
{
	const GElf_Phdr *first = elf_file_segment(file, PT_LOAD);
	if (!first || elf_file_loaded_size(file, tables->address[SYMBOLS]))
		return;
	uint64_t lowest = UINT64_MAX;
	for (int table = 0; table < TABLE_COUNT; table++)
		if (tables->address[table])
			lowest = MIN(lowest, tables->address[table]);
	uint64_t bias =
		align_down(lowest, SMALLEST_PAGE) - align_down(first->p_vaddr, SMALLEST_PAGE);
	for (int table = 0; table < TABLE_COUNT; table++)
		if (tables->address[table])
			tables->address[table] -= bias;
}

static const uint32_t *words_at(const struct elf_file *file, uint64_t elf_addr, uint64_t count)
{
	Elf_Data *data = elf_file_loaded(file, elf_addr, count, ELF_T_WORD);
	return data ? data->d_buf : NULL;
}

/* The GNU table holds no count: the last symbol ends the chain that starts last. */
static uint64_t count_by_gnu_hash(const struct elf_file *file, uint64_t table)
{
	enum { BUCKET_COUNT, FIRST_HASHED, FILTER_SIZE, HEADER_WORDS = 4 };
	enum { LONGEST_CHAIN = 4096 };
	const uint32_t *header = words_at(file, table, HEADER_WORDS);
	if (!header)
		return 0;
	uint64_t buckets_at = table + HEADER_WORDS * sizeof *header +
			      gelf_fsize(file->elf, ELF_T_ADDR, header[FILTER_SIZE], EV_CURRENT);
	const uint32_t *buckets = words_at(file, buckets_at, header[BUCKET_COUNT]);
	uint64_t last = 0;
	for (uint32_t i = 0; buckets && i < header[BUCKET_COUNT]; i++)
		last = MAX(last, buckets[i]);
	if (last < header[FIRST_HASHED])
		return 0;

	uint64_t chain_at =
		buckets_at + (header[BUCKET_COUNT] + last - header[FIRST_HASHED]) * sizeof *header;
	uint64_t length = MIN(elf_file_loaded_size(file, chain_at) / sizeof *header, LONGEST_CHAIN);
	const uint32_t *chain = words_at(file, chain_at, length);
	for (uint64_t i = 0; chain && i < length; i++)
		if (chain[i] & 1)
			return last + i + 1;
	return 0;
}

static uint64_t count_symbols(const struct elf_file *file, const struct dynamic_tables *tables)
{
	if (tables->address[GNU_HASH])
		return count_by_gnu_hash(file, tables->address[GNU_HASH]);
	const uint32_t *sizes =
		tables->address[HASH] ? words_at(file, tables->address[HASH], 2) : NULL;
	return sizes ? sizes[1] : 0;
}

static bool looks_right(const struct elf_symbols *found)
{
	GElf_Sym first;
	if (!found->strings || !gelf_getsym(found->symbols, 0, &first))
		return false;
	const char *strings = found->strings->d_buf;
	return !first.st_name && !first.st_value && !first.st_info && !strings[0] &&
	       !strings[found->strings->d_size - 1];
}

struct elf_symbols dynamic_symbols_find(const struct elf_file *file)
{
	struct dynamic_tables tables = read_dynamic_segment(file);
	if (!tables.address[SYMBOLS] || !tables.address[STRINGS])
		return (struct elf_symbols){ 0 };
	remove_load_bias(file, &tables);
	uint64_t count = count_symbols(file, &tables);
	struct elf_symbols found = {
		.symbols = elf_file_loaded(file, tables.address[SYMBOLS], count, ELF_T_SYM),
		.strings = elf_file_loaded(file, tables.address[STRINGS], tables.strings_size,
					   ELF_T_BYTE),
	};
	if (tables.address[VERSIONS])
		found.versions = elf_file_loaded(file, tables.address[VERSIONS], count, ELF_T_HALF);
	return looks_right(&found) ? found : (struct elf_symbols){ 0 };
}
