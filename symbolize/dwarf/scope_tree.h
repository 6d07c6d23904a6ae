/* symbolize/dwarf/scope_tree.h: a unit's functions and their inlined calls, by address.
 * Each level is indexed when a lookup first enters it. libdw's own dwarf_getscopes() searches the
 * unit on every call, and misses inlined calls with LTO, split DWARF and Rust. */
#pragma once
#include "symbolize/dwarf/die.h"
#include "symbolize/elf/range_table.h"

/* A unit, a function or an inlined call. All but `die` start zeroed. */
struct scope {
	Dwarf_Die die;
	bool is_indexed, is_damaged;
	bool is_folded; /* For the owner: what line_table_is_folded() said of `lines_end`. */
	uint64_t lines_end;
	uint64_t discarded_end;	   /* See scope_add_ranges(). */
	ARRAY(struct scope) inner; /* A unit's functions, or else the calls inlined here. */
	struct range_table ranges; /* Values index `inner`. */
};

/* The range of the inner scope that covers the address, or NULL. Lowers *until to where that may
 * change. */
const struct range *scope_find_inner(struct scope *scope, uint64_t elf_addr, uint64_t *until);
void scope_free_inner(struct scope *scope);

/* Adds the code of `die` under `value`; false if its ranges are damaged. Code that the linker
 * discarded is left out, and raises *discarded_end to where it claims to end. */
bool scope_add_ranges(struct range_table *table, Dwarf_Die *die, size_t value,
		      uint64_t *discarded_end);
