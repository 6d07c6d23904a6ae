#include "symbolize/dwarf/function_names.h"
#include "common/cleanup.h"
#include "common/hash_table.h"
#include "common/text.h"
#include "symbolize/dwarf/declaration.h"

#include <string.h>

struct entry {
	const void *key; /* A DIE's address, a symbol, or a stub's target. */
	struct elf_function function;
	struct declaration declaration;
	const struct symbol *confirmed_by;
	UT_hash_handle hh;
};

struct function_names {
	struct symbol_table *symbols;
	struct die_parents *parents;
	struct entry *entries;
};

enum naming { NAMING_BY_SYMBOL, NAMING_FLAT, NAMING_SCOPED, NAMING_OVERLOADED };

struct function_names *function_names_new(struct symbol_table *symbols)
{
	struct function_names *names = xcalloc(1, sizeof *names);
	names->symbols = symbols;
	return names;
}

static void free_entry(struct entry *entry)
{
	function_name_free(&entry->function.name);
	free(entry);
}

void function_names_free(struct function_names *names)
{
	HASH_FREE_ALL(names->entries, free_entry);
	die_parents_free(names->parents);
	free(names);
}

/* True if *entry is new, and so still to be filled in. */
static bool claim_entry(struct function_names *names, const void *key, struct entry **entry)
{
	HASH_FIND_PTR(names->entries, &key, *entry);
	if (*entry)
		return false;
	struct entry *added = xcalloc(1, sizeof *added);
	added->key = key;
	HASH_ADD_PTR(names->entries, key, added);
	*entry = added;
	return true;
}

static struct function_name name_of_stub(const char *symbol)
{
	AUTO(function_name_free) struct function_name target = demangle(symbol);
	return (struct function_name){
		xasprintf("%s@plt", target.function),
		xasprintf("%s@plt", target.signature),
		target.linkage_name ? xasprintf("%s@plt", target.linkage_name) : NULL,
	};
}

/* mold gives its stubs symbols. This cuts the ending off. */
static bool name_stub(char *symbol, struct function_name *out)
{
	if (!text_ends_with(symbol, "$plt") && !text_ends_with(symbol, "$pltgot"))
		return false;
	*strrchr(symbol, '$') = '\0';
	*out = name_of_stub(symbol);
	return true;
}

const struct elf_function *function_of_symbol(struct function_names *names,
					      const struct symbol *symbol)
{
	struct entry *entry;
	if (claim_entry(names, symbol, &entry)) {
		/* A cold part has no aliases, but the function that it came from may. */
		AUTO_FREE char *whole = without_suffixes(symbol->name);
		bool is_part = strchr(symbol->name, '.');
		if (name_stub(whole, &entry->function.name))
			return &entry->function;
		entry->function.name =
			demangle(is_part ? symbol_table_public_name(names->symbols, whole) : whole);
	}
	return &entry->function;
}

const struct elf_function *function_of_stub(struct function_names *names,
					    const struct plt_stub *stub)
{
	struct entry *entry;
	if (claim_entry(names, stub->target, &entry))
		entry->function.name = name_of_stub(stub->target);
	return &entry->function;
}

static unsigned language_of(Dwarf_Die *die)
{
	Dwarf_Die unit;
	return dwarf_diecu(die, &unit, NULL, NULL) ? die_number(&unit, DW_AT_language) : 0;
}

static enum naming naming_in(unsigned language)
{
	switch (language) {
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
		return NAMING_OVERLOADED;
	case DW_LANG_Fortran77:
	case DW_LANG_Fortran90:
	case DW_LANG_Fortran95:
	case DW_LANG_Fortran03:
	case DW_LANG_Fortran08:
	case DW_LANG_Pascal83:
	case DW_LANG_D:
		return NAMING_SCOPED;
	case DW_LANG_C:
	case DW_LANG_C89:
	case DW_LANG_C99:
	case DW_LANG_C11:
		return NAMING_FLAT;
	default:
		return NAMING_BY_SYMBOL;
	}
}

static struct function_name name_from_scopes(struct function_names *names,
					     const struct declaration *declared, enum naming naming)
{
	struct function_name name = { .function = declaration_qualified_name(&names->parents,
									     declared) };
	/* An external function with no mangled name has C linkage, and so no overloads. */
	bool has_overloads = naming == NAMING_OVERLOADED &&
			     (!declared->is_external || strpbrk(name.function, ":<"));
	AUTO_FREE char *parameters =
		has_overloads ? declaration_parameters(&names->parents, declared) : NULL;
	name.signature = xasprintf("%s%s", name.function, parameters ?: "");
	if (declared->linkage_name && strcmp(declared->linkage_name, name.function) != 0)
		name.linkage_name = xstrdup(declared->linkage_name);
	return name;
}

/* GNAT writes `pkg__step__2` for the second `Pkg.Step`, even in its debug information. */
static struct function_name name_in_ada(const char *name, const char *symbol)
{
	char *shown = xcalloc(strlen(name) + 1, 1), *out = shown;
	for (const char *at = name; *at; at++) {
		bool is_dot = at > name && text_starts_with(at, "__");
		if (is_dot && !at[2 + strspn(at + 2, "0123456789")])
			break;
		*out++ = (char)(is_dot ? '.' : *at);
		at += is_dot;
	}
	return (struct function_name){ shown, xstrdup(shown),
				       strcmp(shown, symbol) != 0 ? xstrdup(symbol) : NULL };
}

static struct function_name name_from_declaration(struct function_names *names,
						  struct declaration *declared, Dwarf_Die *instance)
{
	const char *symbol = declared->linkage_name ?: declared->name;
	if (!symbol)
		return (struct function_name){ 0 };
	/* Outlined code, such as `f._omp_fn.0`, is named after its symbol. */
	if (is_mangled(symbol) || (declared->is_artificial && strchr(symbol, '.')))
		return demangle(symbol);

	/* With LTO only the declaration's unit knows the language; with dwz only the instance's. */
	enum naming naming = naming_in(language_of(&declared->die) ?: language_of(instance));
	if (declared->name && (naming == NAMING_SCOPED || naming == NAMING_OVERLOADED))
		return name_from_scopes(names, declared, naming);
	unsigned language = language_of(instance);
	if (language == DW_LANG_Ada83 || language == DW_LANG_Ada95)
		return name_in_ada(declared->name ?: symbol, symbol);
	const char *public_name =
		declared->is_external ? symbol_table_public_name(names->symbols, symbol) : symbol;
	/* C headers rename functions, `open` to `open64` for one; the source's name is shown. */
	bool is_renamed = public_name == symbol && naming == NAMING_FLAT && declared->name;
	return demangle(is_renamed ? declared->name : public_name);
}

/* gcc gives a lambda's line only to its type. */
static unsigned start_line_of(struct function_names *names, struct declaration *declared)
{
	Dwarf_Die type;
	if (declared->line || !declared->is_artificial ||
	    !die_parent(&names->parents, &declared->die, &type))
		return declared->line;
	return declaration_of(&type).line;
}

static struct entry *entry_of_die(struct function_names *names, Dwarf_Die *die, Dwarf_Die *instance)
{
	struct entry *entry;
	if (claim_entry(names, die->addr, &entry) && dwarf_tag(die) == DW_TAG_subprogram) {
		entry->declaration = declaration_of(die);
		entry->function.name = name_from_declaration(names, &entry->declaration, instance);
		entry->function.start_line = start_line_of(names, &entry->declaration);
	}
	return entry;
}

const struct elf_function *function_of_inlined(struct function_names *names, Dwarf_Die *call)
{
	Dwarf_Die origin;
	bool has_origin = die_follow(call, DW_AT_abstract_origin, &origin);
	return &entry_of_die(names, has_origin ? &origin : call, call)->function;
}

/* A C++ name without what compiler and demangler spell differently: template arguments, the
 * labels of lambdas, and spaces. */
static char *outline_of(const char *name)
{
	char *outline = xcalloc(strlen(name) + 1, 1), *out = outline;
	int depth = 0;
	for (const char *c = name; *c; c++) {
		if (!strncmp(c, "operator", 8))
			c += 7 + strspn(c + 8, "<>-=");
		else if (*c == '<' || *c == '{')
			depth++;
		else if (*c == '>' || *c == '}')
			depth--;
		else if (!depth && *c != ' ')
			*out++ = *c;
	}
	if (depth > 0) /* Damage, which may have hidden the rest. */
		*out = '?';
	return outline;
}

static bool are_alike(const char *name, const char *other)
{
	AUTO_FREE char *outline = outline_of(name);
	AUTO_FREE char *other_outline = outline_of(other);
	return !strcmp(outline, other_outline);
}

static bool symbol_confirms(const struct symbol *symbol, const struct entry *entry)
{
	const struct declaration *declared = &entry->declaration;
	const char *expected = declared->linkage_name ?: declared->name;
	if (!expected)
		return false;
	AUTO_FREE char *plain = without_suffixes(symbol->name);
	if (!strcmp(plain, expected))
		return true;
	/* A bare name, as from -gline-tables-only, says less than a mangled symbol. */
	if (!declared->linkage_name && !entry->function.start_line && is_mangled(plain))
		return false;
	AUTO(function_name_free) struct function_name name = demangle(plain);
	if (!strcmp(name.function, entry->function.name.function))
		return true;
	Dwarf_Die die = declared->die;
	if (!strcmp(plain, "MAIN__"))
		return dwarf_hasattr(&die, DW_AT_main_subprogram);
	if (declared->linkage_name)
		return false;
	if (is_mangled(plain))
		return are_alike(name.function, entry->function.name.function);
	/* A language whose symbols we cannot demangle. */
	if (strchr(plain, '$') || text_starts_with(plain, "_D"))
		return strcasestr(plain, expected) && strcspn(plain, "$") != strlen(expected);
	/* Nested functions are numbered, and Fortran appends an underscore. */
	size_t length = strlen(expected);
	return !strncmp(plain, expected, length) &&
	       (plain[length] == '.' || !strcmp(plain + length, "_"));
}

const struct elf_function *function_of_subprogram(struct function_names *names,
						  Dwarf_Die *subprogram, struct aliases aliases)
{
	struct entry *entry = entry_of_die(names, subprogram, subprogram);
	if (!aliases.count || entry->confirmed_by == aliases.symbols)
		return &entry->function;
	/* An assembler describes every alias as a function. */
	if (language_of(subprogram) != DW_LANG_Mips_Assembler) {
		for (size_t i = 0; i < aliases.count; i++) {
			if (symbol_confirms(&aliases.symbols[i], entry)) {
				entry->confirmed_by = aliases.symbols;
				return &entry->function;
			}
		}
	}
	return function_of_symbol(names, aliases.symbols);
}
