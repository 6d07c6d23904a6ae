#include "symbolize/elf/symbol_table.h"
#include "symbolize/elf/dynamic_symbols.h"
#include "symbolize/elf/problem.h"
#include "symbolize/elf/range_table.h"
#include "symbolize/names/printable.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

enum { VERSION_HIDDEN = 0x8000 };

struct reserved_name {
	const struct symbol *best_alias;
	UT_hash_handle hh;
};

struct symbol_table {
	ARRAY(struct symbol) symbols; /* By address, then best first. */
	struct range_table extents;   /* Values index the first of the aliases. */
	struct reserved_name *reserved_names, *reserved_storage;
};

enum { MAX_PADDING = 15 }; /* A size may reach past the code, as that of musl's _init does. */

/* In order of weight: leading underscores, an outdated version, binding, length. */
static uint32_t obscurity_of(const char *name, const GElf_Sym *entry, bool hidden_version)
{
	size_t length = strcspn(name, "@");
	bool outdated = hidden_version || (name[length] && name[length + 1] != '@');
	int binding = GELF_ST_BIND(entry->st_info);
	uint32_t narrowness = binding == STB_LOCAL ? 2 : binding == STB_WEAK;
	bool is_label = GELF_ST_TYPE(entry->st_info) == STT_NOTYPE;
	return (uint32_t)is_label << 24 | MIN(strspn(name, "_"), 7) << 20 | outdated << 18 |
	       narrowness << 16 | MIN(length, 0xffff);
}

/* The bytes from a symbol to the end of its section; 0 unless that holds code. */
static uint64_t room_in_section(const struct elf_file *file, const GElf_Sym *entry)
{
	GElf_Shdr header;
	if (!gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &header) ||
	    !(header.sh_flags & SHF_EXECINSTR) ||
	    entry->st_value - header.sh_addr >= header.sh_size)
		return 0;
	return header.sh_addr + header.sh_size - entry->st_value;
}

/* `full` is the file of a .symtab, and NULL for dynamic symbols. Those leave most functions out,
 * so the distance to the next says nothing about a size. */
static void add_symbols(struct symbol_table *table, const struct elf_file *program,
			const struct elf_file *full, struct elf_symbols source,
			struct error *problem)
{
	GElf_Sym entry;
	for (int i = 1; gelf_getsym(source.symbols, i, &entry); i++) {
		int type = GELF_ST_TYPE(entry.st_info);
		bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
		if ((!is_function && type != STT_NOTYPE) || entry.st_shndx == SHN_UNDEF ||
		    !elf_file_is_code(program, entry.st_value))
			continue;
		uint64_t room = full ? room_in_section(full, &entry) : is_function;
		const char *name = string_in_table(source.strings, entry.st_name);
		if (!is_function && (!room || !name || !*name || *name == '$' || *name == '.'))
			continue; /* Data, or one of the assembler's marks. */
		if (!is_printable(name) ||
		    (entry.st_size > MAX_PADDING &&
		     !elf_file_is_code(program,
				       entry.st_value + entry.st_size - 1 - MAX_PADDING))) {
			NOTE_PROBLEM(problem, "the symbol table of %s is damaged",
				     (full ?: program)->path);
			continue;
		}
		GElf_Versym version = 0;
		gelf_getversym(source.versions, i, &version);
		ARRAY_PUSH(table->symbols,
			   (struct symbol){ .name = name,
					    .start = entry.st_value,
					    .size = entry.st_size,
					    .room = room,
					    .obscurity = obscurity_of(name, &entry,
								      version & VERSION_HIDDEN),
					    .is_indirect = type == STT_GNU_IFUNC });
	}
}

static struct elf_symbols find_symtab(const struct elf_file *file, struct error *problem)
{
	Elf_Scn *section = elf_file_section(file, ".symtab");
	if (!section)
		return (struct elf_symbols){ 0 };
	GElf_Shdr header;
	Elf_Scn *strings = elf_file_section(file, ".strtab");
	struct elf_symbols found = { elf_getdata(section, NULL), elf_getdata(strings, NULL), NULL };
	const char *first = string_in_table(found.strings, 0);
	if (found.symbols && first && !*first && gelf_getshdr(section, &header) &&
	    header.sh_type == SHT_SYMTAB && header.sh_link == elf_ndxscn(strings))
		return found;
	NOTE_PROBLEM(problem, "the symbol table of %s is damaged", file->path);
	return (struct elf_symbols){ 0 };
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->obscurity != b->obscurity)
		return a->obscurity < b->obscurity ? -1 : 1;
	return strcmp(a->name, b->name);
}

static struct aliases aliases_at(const struct symbol_table *table, size_t first)
{
	const struct symbol *symbols = &table->symbols.items[first];
	size_t count = 1;
	while (first + count < table->symbols.count && symbols[count].start == symbols->start)
		count++;
	return (struct aliases){ symbols, count };
}

/* The unwind index lists where functions start, also those whose symbols were stripped. */
static uint64_t next_unwind_entry(const GElf_Phdr *segment, const Elf_Data *index, uint64_t after)
{
	enum { HEADER_WORDS = 3, USUAL_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	if (!index || index->d_size < HEADER_WORDS * sizeof(int32_t) ||
	    ((const uint8_t *)index->d_buf)[3] != USUAL_ENCODING)
		return UINT64_MAX;
	const int32_t *pairs = (const int32_t *)index->d_buf + HEADER_WORDS;
	size_t low = 0, high = (index->d_size / sizeof *pairs - HEADER_WORDS) / 2;
	uint64_t next = UINT64_MAX;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		uint64_t start = segment->p_vaddr + pairs[2 * middle];
		if (start > after) {
			next = start;
			high = middle;
		} else {
			low = middle + 1;
		}
	}
	return next;
}

static void index_extents(struct symbol_table *table, const struct elf_file *program)
{
	const GElf_Phdr *unwind = elf_file_segment(program, PT_GNU_EH_FRAME);
	Elf_Data *unwind_index =
		unwind ? elf_file_loaded(program, unwind->p_vaddr,
					 unwind->p_filesz / sizeof(int32_t), ELF_T_SWORD)
		       : NULL;
	uint64_t covered = 0;
	for (size_t first = 0, next; first < table->symbols.count; first = next) {
		struct aliases aliases = aliases_at(table, first);
		next = first + aliases.count;
		uint64_t start = aliases.symbols->start, size = 0, room = 0;
		for (size_t i = 0; i < aliases.count; i++) {
			size = size ?: aliases.symbols[i].size;
			room = MAX(room, aliases.symbols[i].room);
		}
		uint64_t end = start + size;
		/* Without a size it is a label if inside a function, else it runs up to the
		 * next. */
		if (!size && start >= covered) {
			end = MIN(start + room, next_unwind_entry(unwind, unwind_index, start));
			if (next < table->symbols.count)
				end = MIN(end, table->symbols.items[next].start);
		}
		range_table_add(&table->extents, start, end, first);
		covered = MAX(covered, end);
	}
	range_table_sort(&table->extents);
}

struct symbol_table *symbol_table_read(const struct elf_file *program, const struct elf_file *full,
				       struct error *problem)
{
	struct symbol_table *table = xcalloc(1, sizeof *table);
	add_symbols(table, program, NULL, dynamic_symbols_find(program), problem);
	add_symbols(table, program, full, find_symtab(full, problem), problem);
	if (table->symbols.count)
		qsort(table->symbols.items, table->symbols.count, sizeof(struct symbol),
		      compare_symbols);
	index_extents(table, program);
	return table;
}

void symbol_table_free(struct symbol_table *table)
{
	HASH_CLEAR(hh, table->reserved_names);
	free(table->reserved_storage);
	range_table_free(&table->extents);
	free(table->symbols.items);
	free(table);
}

struct aliases symbol_table_find_until(const struct symbol_table *table, uint64_t elf_addr,
				       uint64_t *until)
{
	const struct range *extent = range_table_find_until(&table->extents, elf_addr, until);
	return extent ? aliases_at(table, extent->value) : (struct aliases){ 0 };
}

struct aliases symbol_table_find(const struct symbol_table *table, uint64_t elf_addr)
{
	return symbol_table_find_until(table, elf_addr, &(uint64_t){ UINT64_MAX });
}

static bool is_reserved_c_name(const char *name)
{
	return name[0] == '_' && name[1] != 'Z' && name[1] != 'R';
}

static void index_reserved_names(struct symbol_table *table)
{
	struct reserved_name *entry = xcalloc(table->symbols.count + 1, sizeof *entry);
	table->reserved_storage = entry;
	const struct symbol *best = table->symbols.items;
	ARRAY_FOREACH(symbol, table->symbols) {
		if (symbol->start != best->start)
			best = symbol;
		if (symbol == best || !is_reserved_c_name(symbol->name))
			continue;
		entry->best_alias = best;
		HASH_ADD_KEYPTR(hh, table->reserved_names, symbol->name, strcspn(symbol->name, "@"),
				entry);
		entry++;
	}
}

const char *symbol_table_public_name(struct symbol_table *table, const char *name)
{
	if (!is_reserved_c_name(name))
		return name;
	if (!table->reserved_storage)
		index_reserved_names(table);
	struct reserved_name *entry;
	HASH_FIND_STR(table->reserved_names, name, entry);
	return entry ? entry->best_alias->name : name;
}
