#include "symbolize/dwarf/dwarf_index.h"
#include "symbolize/dwarf/scope_tree.h"
#include "symbolize/elf/problem.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>

struct unit {
	Dwarf_Die die; /* With split DWARF this is the skeleton, which has the lines. */
	struct scope functions;
	struct line_table lines;
	uint64_t discarded_end; /* Below it, libdw mixes in the rows of discarded code. */
	bool is_open;
};

struct dwarf_index {
	ARRAY(struct unit) units;
	struct range_table ranges; /* Values index `units`. */
	struct function_names *names;
	const char *path;
	struct error *problem;
	bool is_split;
};

static void note_damage(struct dwarf_index *index)
{
	NOTE_PROBLEM(index->problem, "the debug information of %s is damaged, or beyond libdw %s",
		     index->path, dwfl_version(NULL));
}

/* .debug_aranges would be quicker, but clang leaves its units out of it. */
static void list_units(struct dwarf_index *index, Dwarf *dwarf)
{
	Dwarf_CU *header = NULL;
	Dwarf_Die die;
	uint8_t type;
	int end;
	bool has_units = false;
	while (!(end = dwarf_get_units(dwarf, header, &header, NULL, &type, &die, NULL))) {
		has_units = true;
		if (type == DW_UT_partial || type == DW_UT_type)
			continue;
		struct unit unit = { .die = die };
		size_t before = index->ranges.ranges.count;
		if (!die.addr || dwarf_tag(&die) == DW_TAG_invalid ||
		    !scope_add_ranges(&index->ranges, &die, index->units.count,
				      &unit.discarded_end)) {
			index->ranges.ranges.count = before;
			note_damage(index);
		}
		if (index->ranges.ranges.count > before)
			ARRAY_PUSH(index->units, unit);
	}
	if (end < 0 || !has_units)
		note_damage(index);
	range_table_sort(&index->ranges);
}

struct dwarf_index *dwarf_index_new(Dwarf *dwarf, const char *path, struct function_names *names,
				    struct error *problem)
{
	struct dwarf_index *index = xcalloc(1, sizeof *index);
	*index = (struct dwarf_index){ .names = names, .path = path, .problem = problem };
	list_units(index, dwarf);
	return index;
}

void dwarf_index_free(struct dwarf_index *index)
{
	if (!index)
		return;
	ARRAY_FOREACH(unit, index->units) {
		scope_free_inner(&unit->functions);
		line_table_free(&unit->lines);
	}
	free(index->units.items);
	range_table_free(&index->ranges);
	free(index);
}

static void open_unit(struct dwarf_index *index, struct unit *unit)
{
	unit->is_open = true;
	if (!line_table_read(&unit->lines, &unit->die))
		note_damage(index);

	/* Asking for the split unit makes libdw find the .dwo file and check its id. */
	uint8_t type = 0;
	Dwarf_Die split = { 0 };
	dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	unit->functions.die = type == DW_UT_skeleton && split.addr ? split : unit->die;
	index->is_split |= type == DW_UT_skeleton;
	if (type == DW_UT_skeleton && !split.addr) {
		const char *name = die_string(&unit->die, DW_AT_dwo_name)
					   ?: die_string(&unit->die, DW_AT_GNU_dwo_name);
		NOTE_PROBLEM(index->problem, "split debug file %s is missing or from another build",
			     name ?: "(unnamed)");
	}
}

static struct source_line call_site(struct unit *unit, Dwarf_Die *call)
{
	if (!dwarf_hasattr(call, DW_AT_call_file))
		return (struct source_line){ 0 };
	return (struct source_line){ line_table_file(&unit->lines,
						     die_number(call, DW_AT_call_file)),
				     die_number(call, DW_AT_call_line) };
}

/* Fills in the frames but for the last one's line, and returns how many. */
static size_t follow_inlined_calls(struct dwarf_index *index, struct unit *unit,
				   struct scope *scope, uint64_t elf_addr,
				   struct located_function *frames, uint64_t *until)
{
	size_t count = 1;
	const struct range *inner;
	while (count < DWARF_INDEX_MAX_FRAMES &&
	       (inner = scope_find_inner(scope, elf_addr, until))) {
		scope = &scope->inner.items[inner->value];
		frames[count - 1].where = call_site(unit, &scope->die);
		frames[count++] = (struct located_function){ .function = function_of_inlined(
								     index->names, &scope->die) };
	}
	if (scope->is_damaged)
		note_damage(index);
	return count;
}

static size_t find_in_function(struct dwarf_index *index, struct unit *unit,
			       const struct range *code, uint64_t elf_addr, struct aliases aliases,
			       struct located_function *frames, uint64_t *until)
{
	struct scope *function = &unit->functions.inner.items[code->value];
	frames[0] = (struct located_function){ .function = function_of_subprogram(
						       index->names, &function->die, aliases) };
	size_t count = follow_inlined_calls(index, unit, function, elf_addr, frames, until);
	struct located_function *last = &frames[count - 1];
	last->where = line_table_find(&unit->lines, elf_addr, until);
	if (function->lines_end != code->end) {
		function->lines_end = code->end;
		function->is_folded = line_table_is_folded(&unit->lines, code->end);
	}
	if (function->is_folded)
		last->where =
			line_table_find_folded(&unit->lines, elf_addr, last->function->start_line);
	return count;
}

size_t dwarf_index_find(struct dwarf_index *index, uint64_t elf_addr, struct aliases aliases,
			struct located_function frames[DWARF_INDEX_MAX_FRAMES], uint64_t *until)
{
	const struct range *covering = range_table_find_until(&index->ranges, elf_addr, until);
	if (!covering)
		return 0;
	struct unit *unit = &index->units.items[covering->value];
	if (!unit->is_open)
		open_unit(index, unit);

	const struct range *code = scope_find_inner(&unit->functions, elf_addr, until);
	if (unit->functions.is_damaged)
		note_damage(index);
	size_t count = 1;
	if (code) {
		count = find_in_function(index, unit, code, elf_addr, aliases, frames, until);
	} else if (aliases.count) {
		frames[0] =
			(struct located_function){ function_of_symbol(index->names,
								      aliases.symbols),
						   line_table_find(&unit->lines, elf_addr, until) };
	} else {
		return 0;
	}
	uint64_t discarded_end = MAX(unit->discarded_end, unit->functions.discarded_end);
	if (elf_addr < discarded_end) {
		frames[count - 1].where = (struct source_line){ 0 };
		*until = MIN(*until, discarded_end);
	}
	return count;
}

bool dwarf_index_is_split(const struct dwarf_index *index)
{
	return index->is_split;
}
