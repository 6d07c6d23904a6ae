#include "cover/plan/unit.h"

#include "common/cleanup.h"
#include "common/text.h"
#include "symbolize/dwarf/declaration.h"
#include "symbolize/elf/problem.h"
#include "symbolize/names/printable.h"
#include "symbolize/names/source_path.h"

#include <string.h>

bool unit_open(struct unit *unit, struct module_dwarf *info, Dwarf_Die die)
{
	*unit = (struct unit){ .info = info, .die = die, .top = die };
	if (!dwarf_hasattr(&die, DW_AT_stmt_list))
		return false;
	if (line_program_read(&info->sections, die_number(&die, DW_AT_stmt_list),
			      die_string(&die, DW_AT_comp_dir), &unit->lines))
		return unit->lines.sequences.count;
	NOTE_PROBLEM(&info->problem, "the line table of %s is damaged", info->program->path);
	return false;
}

void unit_close(struct unit *unit)
{
	line_program_free(&unit->lines);
	free(unit->instances.items);
	range_table_free(&unit->ranges);
	ARRAY_FOREACH(path, unit->other_paths)
		free(*path);
	free(unit->other_paths.items);
}

const char *unit_path(const struct unit *unit, uint64_t file)
{
	return file < unit->lines.paths.count ? unit->lines.paths.items[file] : NULL;
}

bool unit_is_plain_gcc(struct unit *unit)
{
	const char *producer = die_string(&unit->top, DW_AT_producer) ?: "", *level = "0";
	for (const char *flag = producer; (flag = strstr(flag, " -O"));)
		level = flag += strlen(" -O");
	return text_starts_with(producer, "GNU ") && strstr(producer, " -") && *level == '0';
}

bool unit_is_llvms(struct unit *unit)
{
	const char *producer = die_string(&unit->top, DW_AT_producer) ?: "";
	return strstr(producer, "clang") || strstr(producer, "LLVM");
}

static void add_instance(struct unit *unit, Dwarf_Die *die, bool is_inlined)
{
	struct instance instance = { .die = *die, .is_inlined = is_inlined };
	size_t index = unit->instances.count;
	Dwarf_Addr base, start, end;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		if (!module_dwarf_is_code(unit->info, start, end))
			continue;
		range_table_add(&unit->ranges, start, end, index);
		if (!instance.entry) {
			instance.entry = start;
			instance.end = end;
		}
	}
	if (!instance.entry)
		return;
	/* Where an inlined call begins, all instructions may be its caller's. */
	if (is_inlined && dwarf_entrypc(die, &start) == 0) {
		instance.entry = start;
		range_table_add(&unit->ranges, start, start + 1, index);
	}
	ARRAY_PUSH(unit->instances, instance);
}

/* Entries come in file order, so a step back is damage, and would loop. */
// NOLINTNEXTLINE(misc-no-recursion): DIE_MAX_DEPTH bounds it.
static void walk(struct unit *unit, Dwarf_Die *scope, int depth, const void **last_seen)
{
	Dwarf_Die die;
	for (int end = depth > DIE_MAX_DEPTH || dwarf_child(scope, &die);
	     !end && die.addr > *last_seen; end = dwarf_siblingof(&die, &die)) {
		*last_seen = die.addr;
		int tag = dwarf_tag(&die);
		switch (tag) {
		case DW_TAG_subprogram:
		case DW_TAG_inlined_subroutine:
			if (dwarf_hasattr(&die, DW_AT_declaration))
				break;
			add_instance(unit, &die, tag == DW_TAG_inlined_subroutine);
			__attribute__((fallthrough));
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
			walk(unit, &die, depth + 1, last_seen);
			break;
		default:
			break;
		}
	}
}

void unit_find_instances(struct unit *unit)
{
	uint8_t type = 0;
	Dwarf_Die split = { 0 };
	dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	if (type == DW_UT_skeleton && split.addr)
		unit->top = split;
	else if (type == DW_UT_skeleton)
		NOTE_PROBLEM(&unit->info->problem, "a .dwo file of %s is missing or out of date",
			     unit->info->program->path);
	const void *last_seen = NULL;
	walk(unit, &unit->top, 0, &last_seen);
	range_table_sort(&unit->ranges);
}

static const char *declaring_path(struct unit *unit, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file;
	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &file) != 0)
		return NULL;
	if (attribute.cu == unit->top.cu)
		return unit_path(unit, file);

	/* With LTO or dwz, the number is one of another unit's. */
	Dwarf_Die other;
	Dwarf_Files *files;
	size_t count;
	if (!dwarf_cu_die(attribute.cu, &other, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&other, &files, &count) != 0)
		return NULL;
	const char *name = dwarf_filesrc(files, file, NULL, NULL);
	if (!is_printable(name))
		return NULL;
	char *path = source_path(
		die_string(&other, DW_AT_comp_dir) ?: die_string(&unit->die, DW_AT_comp_dir), name);
	ARRAY_PUSH(unit->other_paths, path);
	return path;
}

static void judge_origin(struct instance *instance, struct aliases aliases)
{
	struct declaration declared = declaration_of(&instance->die);
	const char *name = declared.name ?: "";
	const char *symbol = declared.linkage_name ?: aliases.count ? aliases.symbols->name : name;
	instance->is_outlined =
		declared.is_artificial && (strchr(name, '.') || strchr(symbol, '.'));
	instance->is_generated = declared.is_artificial && !instance->is_outlined &&
				 !text_starts_with(name, "operator()");
	/* What constructs global variables is not always marked. */
	instance->is_generated |=
		text_starts_with(symbol, "_GLOBAL__") || text_starts_with(name, "__cxx_global_") ||
		text_starts_with(name, "__static_initialization_and_destruction_");
}

/* gcc's DWARF calls a constructor C4, where its symbols say C1 and C2, and gcov C2. */
static const char *symbol_of(const char *linkage_name, struct aliases aliases)
{
	const char *best = NULL;
	for (size_t i = 0; i < aliases.count; i++) {
		const char *name = aliases.symbols[i].name;
		if (linkage_name && !strcmp(name, linkage_name))
			return is_mangled(name) ? name : NULL;
		if (is_mangled(name) && (!best || strcmp(name, best) > 0) &&
		    (!linkage_name || strcspn(name, ".") == strlen(linkage_name)))
			best = name;
	}
	return best ?: linkage_name && is_mangled(linkage_name) ? linkage_name : NULL;
}

struct instance *unit_describe(struct unit *unit, size_t index)
{
	struct instance *instance = &unit->instances.items[index];
	if (instance->is_described)
		return instance;
	instance->is_described = true;
	struct module_dwarf *info = unit->info;
	struct aliases aliases = { 0 };
	if (instance->is_inlined) {
		instance->function = function_of_inlined(info->names, &instance->die);
	} else {
		aliases = symbol_table_find(info->symbols, instance->entry);
		instance->function = function_of_subprogram(info->names, &instance->die, aliases);
	}
	instance->symbol = symbol_of(instance->function->name.linkage_name, aliases);
	instance->path = declaring_path(unit, &instance->die);
	instance->line = instance->function->start_line;
	judge_origin(instance, aliases);
	return instance;
}

/* At the edge of an inlined call, one address has rows of both the caller and the callee. */
struct instance *unit_owner(struct unit *unit, const struct line_row *row)
{
	const char *path = unit_path(unit, row->file);
	const struct range *innermost = range_table_find(&unit->ranges, row->address);
	struct instance *nearest = NULL;
	for (const struct range *range = innermost; range && path;
	     range = range_table_next(&unit->ranges, row->address, range)) {
		struct instance *instance = unit_describe(unit, range->value);
		if (instance->line <= row->line && (!nearest || instance->line > nearest->line) &&
		    (!instance->path || instance->path == path || !strcmp(instance->path, path)))
			nearest = instance;
	}
	return nearest ?: innermost ? unit_describe(unit, innermost->value) : NULL;
}
