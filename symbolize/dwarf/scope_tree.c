#include "symbolize/dwarf/scope_tree.h"

#include <stdlib.h>

struct walk {
	struct scope *scope;
	int wanted_tag;
	const void *last_seen; /* Entries come in file order; a step back would loop. */
};

bool scope_add_ranges(struct range_table *table, Dwarf_Die *die, size_t value,
		      uint64_t *discarded_end)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;
	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		/* Linkers move discarded code to 0, or to 1 where 0 would end the list. */
		if (start > 1)
			range_table_add(table, start, end, value);
		else
			*discarded_end = MAX(*discarded_end, end);
	}
	return next == 0;
}

static bool may_hold(int tag, int wanted_tag)
{
	switch (tag) {
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		return true;
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type: /* Rust puts methods there. */
	case DW_TAG_subprogram:
		return wanted_tag == DW_TAG_subprogram;
	default:
		return false;
	}
}

static bool add_inner(struct scope *scope, Dwarf_Die *die)
{
	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return true;
	ARRAY_PUSH(scope->inner, (struct scope){ .die = *die });
	return scope_add_ranges(&scope->ranges, die, scope->inner.count - 1, &scope->discarded_end);
}

static bool collect(struct walk *walk, Dwarf_Die *parent, int depth)
{
	Dwarf_Die child;
	int end = dwarf_child(parent, &child);
	for (; !end; end = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);
		if (tag == DW_TAG_invalid || child.addr <= walk->last_seen ||
		    depth == DIE_MAX_DEPTH)
			return false;
		walk->last_seen = child.addr;
		if (tag == walk->wanted_tag && !add_inner(walk->scope, &child))
			return false;
		if (may_hold(tag, walk->wanted_tag) && !collect(walk, &child, depth + 1))
			return false;
	}
	return end > 0;
}

static void index_scope(struct scope *scope)
{
	int tag = dwarf_tag(&scope->die);
	bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
	struct walk walk = { scope, is_code ? DW_TAG_inlined_subroutine : DW_TAG_subprogram,
			     scope->die.addr };
	scope->is_indexed = true;
	scope->is_damaged = !collect(&walk, &scope->die, 0);
	/* Damage shows late, so what was read before it is not trusted either. */
	if (scope->is_damaged)
		range_table_free(&scope->ranges);
	range_table_sort(&scope->ranges);
}

const struct range *scope_find_inner(struct scope *scope, uint64_t elf_addr, uint64_t *until)
{
	if (!scope->is_indexed)
		index_scope(scope);
	return range_table_find_until(&scope->ranges, elf_addr, until);
}

void scope_free_inner(struct scope *scope)
{
	ARRAY_FOREACH(inner, scope->inner)
		scope_free_inner(inner);
	free(scope->inner.items);
	range_table_free(&scope->ranges);
}
