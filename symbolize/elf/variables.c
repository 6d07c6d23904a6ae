#include "symbolize/elf/variables.h"

#include "common/cleanup.h"
#include "symbolize/elf/dynamic_symbols.h"
#include "symbolize/names/demangle.h"
#include "symbolize/names/printable.h"

#include <inttypes.h>

enum { LARGEST_LOCK = 64 }; /* A larger variable may hold several. */

/* Few addresses are ever asked about, so an index would not pay. */
static char *search(struct elf_symbols table, uint64_t elf_addr)
{
	GElf_Sym entry;
	for (int i = 1; gelf_getsym(table.symbols, i, &entry); i++) {
		uint64_t offset = elf_addr - entry.st_value;
		if (GELF_ST_TYPE(entry.st_info) != STT_OBJECT || entry.st_shndx == SHN_UNDEF ||
		    offset >= entry.st_size)
			continue;
		const char *symbol = string_in_table(table.strings, entry.st_name);
		if (!is_printable(symbol))
			continue;
		AUTO(function_name_free) struct function_name name = demangle(symbol);
		const char *text = name.function ?: symbol;
		return entry.st_size > LARGEST_LOCK && offset
			       ? xasprintf("%s+0x%" PRIx64, text, offset)
			       : xstrdup(text);
	}
	return NULL;
}

char *variable_name_at(const struct elf_file *program, const struct elf_file *full,
		       uint64_t elf_addr)
{
	struct elf_symbols symtab = { elf_getdata(elf_file_section(full, ".symtab"), NULL),
				      elf_getdata(elf_file_section(full, ".strtab"), NULL), NULL };
	return search(symtab, elf_addr) ?: search(dynamic_symbols_find(program), elf_addr);
}
