/* symbolize/dwarf/declaration.h: what DWARF says about an entity, gathered from the chain of
 * entries that runs from an instance of it to its first declaration. */
#pragma once
#include "symbolize/dwarf/die.h"

struct declaration {
	Dwarf_Die die;	     /* The end of the chain, which sits in the entity's scope. */
	Dwarf_Die prototype; /* The last with children; type units leave stubs. */
	const char *name, *linkage_name; /* Borrowed from libdw; NULL if there is none. */
	unsigned line;			 /* Of the definition; 0 if unknown. */
	bool is_external, is_artificial;
};

struct declaration declaration_of(Dwarf_Die *die);

/* These spell out what has no mangled name. The caller frees the result. */

/* Such as `(anonymous namespace)::Grid::step`, or `solver::relax` in Fortran. */
char *declaration_qualified_name(struct die_parents **parents, const struct declaration *entity);
/* Such as `(int, char const*) const`, in the manner of the C++ demangler. */
char *declaration_parameters(struct die_parents **parents, const struct declaration *function);
