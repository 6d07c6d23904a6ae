/* symbolize/dwarf/die.h: reading DWARF entries (DIEs) and finding the scopes that hold them. */
#pragma once
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

/* Deeper nesting, or a longer chain of references, is taken for damage. */
enum { DIE_MAX_DEPTH = 256, DIE_MAX_REFERENCES = 16 };

/* These read the entry's own attributes, and give 0, NULL or false where it has none. */
uint64_t die_number(Dwarf_Die *die, unsigned attribute);
const char *die_string(Dwarf_Die *die, unsigned attribute);
bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);

/* Steps from an instance to its abstract entry, or from a definition to its declaration. */
bool die_origin(Dwarf_Die *die, Dwarf_Die *origin);

/* DWARF has no links to parents, and libdw searches a whole unit for each. This remembers the
 * children of the scopes that it has been through. It starts as NULL. */
struct die_parents;

/* False for an entry at the top of its unit. */
bool die_parent(struct die_parents **cache, Dwarf_Die *die, Dwarf_Die *parent);
void die_parents_free(struct die_parents *cache);
