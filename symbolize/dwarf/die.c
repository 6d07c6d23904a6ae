#include "symbolize/dwarf/die.h"
#include "common/hash_table.h"
#include "common/memory.h"
#include "symbolize/names/printable.h"

struct die_parents {
	void *key;		   /* The scope's Dwarf_Die.addr. */
	ARRAY(Dwarf_Die) children; /* Only those with children of their own. */
	UT_hash_handle hh;
};

uint64_t die_number(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word number;
	return dwarf_formudata(dwarf_attr(die, attribute, &found), &number) == 0 ? number : 0;
}

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	const char *string = dwarf_formstring(dwarf_attr(die, attribute, &found));
	return is_printable(string) ? string : NULL;
}

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;
	if (!dwarf_attr(die, attribute, &found))
		return false;
	/* libdw 0.188 looks for the target of DWARF 5's form in the wrong file. The GNU form that
	 * it came from is encoded alike. */
	if (found.form == DW_FORM_ref_sup4)
		found.form = DW_FORM_GNU_ref_alt;
	return dwarf_formref_die(&found, target);
}

bool die_origin(Dwarf_Die *die, Dwarf_Die *origin)
{
	return die_follow(die, DW_AT_abstract_origin, origin) ||
	       die_follow(die, DW_AT_specification, origin);
}

static const struct die_parents *children_of(struct die_parents **cache, Dwarf_Die *scope)
{
	struct die_parents *entry;
	HASH_FIND_PTR(*cache, &scope->addr, entry);
	if (entry)
		return entry;
	entry = xcalloc(1, sizeof *entry);
	entry->key = scope->addr;
	HASH_ADD_PTR(*cache, key, entry);
	Dwarf_Die child;
	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		/* A childless entry is kept where it marks the end of its elder's subtree. */
		size_t count = entry->children.count;
		if (dwarf_haschildren(&child) > 0 ||
		    (count && dwarf_haschildren(&entry->children.items[count - 1]) > 0))
			ARRAY_PUSH(entry->children, child);
	}
	return entry;
}

/* The child whose subtree holds `die`, or NULL if `die` is itself a child. */
static Dwarf_Die *child_towards(const struct die_parents *scope, const Dwarf_Die *die)
{
	size_t low = 0, high = scope->children.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (scope->children.items[middle].addr <= die->addr)
			low = middle + 1;
		else
			high = middle;
	}
	Dwarf_Die *child = low ? &scope->children.items[low - 1] : NULL;
	return child && child->addr != die->addr && dwarf_haschildren(child) > 0 ? child : NULL;
}

bool die_parent(struct die_parents **cache, Dwarf_Die *die, Dwarf_Die *parent)
{
	Dwarf_Die scope;
	if (!dwarf_diecu(die, &scope, NULL, NULL))
		return false;
	for (int depth = 0; depth < DIE_MAX_DEPTH; depth++) {
		Dwarf_Die *inner = child_towards(children_of(cache, &scope), die);
		if (!inner) {
			*parent = scope;
			return depth > 0;
		}
		scope = *inner;
	}
	return false;
}

static void free_entry(struct die_parents *entry)
{
	free(entry->children.items);
	free(entry);
}

void die_parents_free(struct die_parents *cache)
{
	HASH_FREE_ALL(cache, free_entry);
}
