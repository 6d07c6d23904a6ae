#include "symbolize/dwarf/declaration.h"
#include "common/cleanup.h"
#include "common/memory.h"
#include "symbolize/names/demangle.h"

#include <string.h>

struct declaration declaration_of(Dwarf_Die *die)
{
	struct declaration found = { .die = *die, .prototype = *die };
	for (int step = 0; step < DIE_MAX_REFERENCES; step++) {
		Dwarf_Die *link = &found.die, origin;
		found.name = found.name ?: die_string(link, DW_AT_name);
		found.line = found.line ?: die_number(link, DW_AT_decl_line);
		/* The last one is common to all variants of a constructor. */
		found.linkage_name = die_string(link, DW_AT_linkage_name)
					     ?: die_string(link, DW_AT_MIPS_linkage_name) ?: found.linkage_name;
		if (dwarf_haschildren(link) > 0)
			found.prototype = *link;
		found.is_external |= dwarf_hasattr(link, DW_AT_external);
		found.is_artificial |= dwarf_hasattr(link, DW_AT_artificial);
		if (!die_origin(link, &origin) && !die_follow(link, DW_AT_signature, &origin))
			break;
		found.die = origin;
	}
	return found;
}

/* gcc marks a lambda's type only by the members that it makes up. */
static bool is_closure(Dwarf_Die *type)
{
	Dwarf_Die member;
	for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
		const char *name = die_string(&member, DW_AT_name);
		if (name && (strstr(name, "<lambda") || (!strncmp(name, "operator()", 10) &&
							 dwarf_hasattr(&member, DW_AT_artificial))))
			return true;
	}
	return false;
}

static char *own_name(struct declaration *entity)
{
	if (entity->name)
		return xstrdup(entity->name);
	if (dwarf_tag(&entity->die) == DW_TAG_namespace)
		return xstrdup("(anonymous namespace)");
	const char *kind = is_closure(&entity->die) ? "lambda" : "unnamed type";
	return entity->line ? xasprintf("{%s:%u}", kind, entity->line) : xasprintf("{%s}", kind);
}

static bool enclosing_scope(struct die_parents **parents, struct declaration *entity)
{
	Dwarf_Die scope = entity->die;
	do {
		if (!die_parent(parents, &scope, &scope))
			return false;
	} while (dwarf_tag(&scope) == DW_TAG_lexical_block);
	*entity = declaration_of(&scope);
	return true;
}

static void prepend_scope(char **name, const char *scope)
{
	char *longer = xasprintf("%s::%s", scope, *name);
	free(*name);
	*name = longer;
}

char *declaration_qualified_name(struct die_parents **parents, const struct declaration *entity)
{
	struct declaration scope = *entity;
	char *name = own_name(&scope);
	for (int depth = 0; depth < DIE_MAX_REFERENCES && enclosing_scope(parents, &scope);
	     depth++) {
		if (dwarf_tag(&scope.die) == DW_TAG_subprogram && scope.linkage_name &&
		    is_mangled(scope.linkage_name)) {
			AUTO(function_name_free)
			struct function_name outer = demangle(scope.linkage_name);
			prepend_scope(&name, outer.function);
			break;
		}
		AUTO_FREE char *outer = own_name(&scope);
		prepend_scope(&name, outer);
	}
	return name;
}

/* What a type adds to the one that it is made from; NULL if it has a name of its own. */
static const char *type_suffix(int tag)
{
	switch (tag) {
	case DW_TAG_pointer_type:
		return "*";
	case DW_TAG_reference_type:
		return "&";
	case DW_TAG_rvalue_reference_type:
		return "&&";
	case DW_TAG_const_type:
		return " const";
	case DW_TAG_volatile_type:
		return " volatile";
	case DW_TAG_array_type:
		return "[]";
	case DW_TAG_subroutine_type:
		return "()";
	case DW_TAG_ptr_to_member_type:
		return " ::*";
	case DW_TAG_restrict_type:
		return "";
	default:
		return NULL;
	}
}

static char *type_name(struct die_parents **parents, Dwarf_Die *user, int depth)
{
	Dwarf_Die type;
	if (depth == DIE_MAX_REFERENCES || !die_follow(user, DW_AT_type, &type))
		return xstrdup("void");
	int tag = dwarf_tag(&type);
	const char *suffix = type_suffix(tag);
	if (!suffix) {
		struct declaration named = declaration_of(&type);
		return declaration_qualified_name(parents, &named);
	}
	AUTO_FREE char *inner = type_name(parents, &type, depth + 1);
	/* A parameter's own constness is no part of the signature. */
	return xasprintf("%s%s", inner, !depth && tag == DW_TAG_const_type ? "" : suffix);
}

struct parameter_list {
	char *text;
	bool is_const_method;
};

static void add_parameter(struct die_parents **parents, Dwarf_Die *die, struct parameter_list *list)
{
	int tag = dwarf_tag(die);
	if (tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters)
		return;
	AUTO_FREE char *type =
		tag == DW_TAG_formal_parameter ? type_name(parents, die, 0) : xstrdup("...");
	if (dwarf_hasattr(die, DW_AT_artificial)) {
		const char *last_word = strrchr(type, ' ');
		list->is_const_method |= last_word && !strcmp(last_word, " const*");
		return;
	}
	char *longer = xasprintf("%s%s%s", list->text, *list->text ? ", " : "", type);
	free(list->text);
	list->text = longer;
}

char *declaration_parameters(struct die_parents **parents, const struct declaration *function)
{
	struct parameter_list list = { .text = xstrdup("") };
	Dwarf_Die die = function->prototype, child, packed;
	for (int end = dwarf_child(&die, &child); !end; end = dwarf_siblingof(&child, &child)) {
		add_parameter(parents, &child, &list);
		if (dwarf_tag(&child) != DW_TAG_GNU_formal_parameter_pack)
			continue;
		for (int last = dwarf_child(&child, &packed); !last;
		     last = dwarf_siblingof(&packed, &packed))
			add_parameter(parents, &packed, &list);
	}
	AUTO_FREE char *text = list.text;
	return xasprintf("(%s)%s", text, list.is_const_method ? " const" : "");
}
