/* symbolize/elf/symbol_table.h: the functions that ELF symbol tables name, by address. */
#pragma once
#include "symbolize/elf/elf_file.h"

struct symbol_table;

struct symbol {
	const char *name; /* As in the file, and borrowed from it. */
	uint64_t start, size;
	uint64_t room;	    /* How far it may reach if it has no size. */
	uint32_t obscurity; /* Among aliases, the least obscure is the one to show. */
	bool is_indirect;   /* The code only picks the function that has this name. */
};

/* The symbols that start at one address, best first. `count` is 0 if there are none. */
struct aliases {
	const struct symbol *symbols;
	size_t count;
};

/* Reads the dynamic symbols of `program`, and the .symtab of `full`, which may be the same file.
 * Both must outlive the table. */
struct symbol_table *symbol_table_read(const struct elf_file *program, const struct elf_file *full,
				       struct error *problem);
void symbol_table_free(struct symbol_table *table);

struct aliases symbol_table_find(const struct symbol_table *table, uint64_t elf_addr);
/* The same, and lowers *until to where the answer may change. */
struct aliases symbol_table_find_until(const struct symbol_table *table, uint64_t elf_addr,
				       uint64_t *until);

/* The public name of a function that has the reserved C name `name`, such as `malloc` for
 * `__libc_malloc`. Any other name is returned as it is. */
const char *symbol_table_public_name(struct symbol_table *table, const char *name);
