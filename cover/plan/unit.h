/* cover/plan/unit.h: one compilation unit: its rows, and the functions that they belong to. */
#pragma once
#include "cover/plan/module_dwarf.h"
#include "cover/plan/scope.h"

/* A function's own code, or a copy that was inlined. */
struct instance {
	Dwarf_Die die;
	uint64_t entry, end; /* The second is that of the range which holds the first. */
	bool is_inlined;

	/* The rest is filled in by unit_describe(). */
	bool is_described;
	const struct elf_function *function;
	const char *symbol; /* Mangled; NULL if it has no such name. */
	const char *path;   /* Where it is declared; NULL if unknown. */
	unsigned line;
	bool is_generated; /* By the compiler alone, as an implicit destructor is. */
	bool is_outlined;  /* Part of another function, as a parallel loop is. */
};

struct unit {
	struct module_dwarf *info;
	Dwarf_Die die; /* With split DWARF this is the skeleton, which has the lines. */
	Dwarf_Die top; /* What holds the functions. */
	struct line_program lines;
	ARRAY(struct instance) instances;
	struct range_table ranges; /* Values index `instances`. */
	ARRAY(char *) other_paths;
};

/* Reads the rows; false if it has none. Either way the caller closes *unit. */
bool unit_open(struct unit *unit, struct module_dwarf *info, Dwarf_Die die);
void unit_close(struct unit *unit);

/* NULL if unknown. */
const char *unit_path(const struct unit *unit, uint64_t file);
bool unit_is_plain_gcc(struct unit *unit); /* Whether gcc compiled it, without optimising. */
bool unit_is_llvms(struct unit *unit);

void unit_find_instances(struct unit *unit);
struct instance *unit_describe(struct unit *unit, size_t index);
/* The described instance whose source holds the row; NULL if there is none. */
struct instance *unit_owner(struct unit *unit, const struct line_row *row);
