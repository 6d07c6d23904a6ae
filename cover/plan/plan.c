#include "cover/plan/plan.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "cover/lcov/lcov_functions.h"
#include "cover/plan/unit.h"
#include "cover/plan/x86_64.h"
#include "symbolize/elf/problem.h"

/* One function of the source, for all its clones, inlined copies and variants of a constructor. */
struct source_function {
	char *key;
	const char *path;
	char *name;
	bool is_name_real;
	unsigned line, last_line;
	ARRAY(uint64_t) entries;
	UT_hash_handle hh;
};

struct planner {
	const struct scope *scope;
	struct counts *counts;
	struct plan plan;
	struct key_set starts; /* Of the sequences so far. */
	struct source_function *functions;
};

/* What has been found out about a unit's file, or one of its instances. */
struct file_state {
	enum { UNJUDGED, CHOSEN, LEFT_OUT } verdict;
	struct counts_file *counts;
};

struct instance_state {
	bool is_judged, is_chosen, is_entered;
	uint32_t judged_file;
	struct source_function *function;
};

struct unit_planner {
	struct planner *planner;
	struct unit *unit;
	bool is_plain_gcc;
	struct file_state *files;
	struct instance_state *instances;
};

/* Linkers point the rows of discarded code at nothing, or at the copy that they kept. That one
 * comes first, and the others may have been compiled differently. */
static bool claim_sequence(struct planner *planner, struct unit *unit,
			   struct line_sequence sequence)
{
	uint64_t start = unit->lines.rows.items[sequence.first_row].address;
	return module_dwarf_is_code(unit->info, start, sequence.end) &&
	       key_set_add(&planner->starts, &start, sizeof start).is_new;
}

static bool is_file_chosen(struct unit_planner *self, uint32_t file)
{
	const char *path = unit_path(self->unit, file);
	if (path && self->files[file].verdict == UNJUDGED)
		self->files[file].verdict =
			scope_has_file(self->planner->scope, path) ? CHOSEN : LEFT_OUT;
	return path && self->files[file].verdict == CHOSEN;
}

static struct instance_state *state_of(struct unit_planner *self, const struct instance *instance)
{
	return &self->instances[instance - self->unit->instances.items];
}

static bool is_code_chosen(struct unit_planner *self, const struct instance *owner, uint32_t file)
{
	struct code_location location = { .module = self->unit->info->program->path,
					  .file = unit_path(self->unit, file) };
	if (!owner)
		return scope_has_code(self->planner->scope, location);
	struct instance_state *state = state_of(self, owner);
	if (!state->is_judged || state->judged_file != file) {
		location.function = owner->function->name.function;
		location.linkage_name = owner->symbol;
		state->is_chosen =
			!owner->is_generated && scope_has_code(self->planner->scope, location);
		state->is_judged = true;
		state->judged_file = file;
	}
	return state->is_chosen;
}

static struct counts_file *counts_file_of(struct unit_planner *self, uint32_t file)
{
	struct file_state *state = &self->files[file];
	if (!state->counts)
		state->counts = counts_file(self->planner->counts, unit_path(self->unit, file));
	return state->counts;
}

/* A real symbol is best, since gcov writes those. */
static void offer_name(struct source_function *function, const struct instance *instance)
{
	bool is_real = instance->symbol && !instance->is_inlined;
	if (function->name &&
	    (!is_real || (function->is_name_real && strcmp(instance->symbol, function->name) < 0)))
		return;
	free(function->name);
	function->name = instance->symbol ? without_suffixes(instance->symbol)
					  : xstrdup(instance->function->name.signature);
	function->is_name_real = is_real;
}

/* NULL unless the row lies in the source of a function that has a name. */
static struct source_function *function_at(struct unit_planner *self, const struct instance *owner,
					   const struct line_row *row)
{
	const char *path = counts_file_of(self, row->file)->path;
	if (!owner || owner->is_outlined || !owner->function->name.signature)
		return NULL;
	struct instance_state *state = state_of(self, owner);
	if (state->function)
		return state->function->path == path ? state->function : NULL;
	if (owner->path && strcmp(owner->path, path) != 0)
		return NULL;

	unsigned line = owner->line ?: row->line;
	AUTO_FREE char *key = xasprintf("%s:%u:%s", path, line, owner->function->name.signature);
	struct source_function *function;
	HASH_FIND_STR(self->planner->functions, key, function);
	if (!function) {
		function = xcalloc(1, sizeof *function);
		*function =
			(struct source_function){ .key = TAKE(key), .path = path, .line = line };
		HASH_ADD_STR(self->planner->functions, key, function);
	}
	offer_name(function, owner);
	return state->function = function;
}

static void add_line(struct unit_planner *self, const struct line_row *row, unsigned number)
{
	struct counts_line *line = counts_line(counts_file_of(self, row->file), number);
	ARRAY_PUSH(self->planner->plan.breakpoints,
		   (struct breakpoint){ row->address, &line->hits });
}

/* The last row of a function that gcc did not optimise: its closing brace. */
static void add_epilogue(struct unit_planner *self, struct instance *owner,
			 const struct line_row *row)
{
	/* gcov has no such line where a value is returned, unless more happens there. */
	struct counts_line *known;
	HASH_FIND_INT(counts_file_of(self, row->file)->lines, &row->line, known);
	if (!known && dwarf_hasattr_integrate(&owner->die, DW_AT_type))
		return;
	add_line(self, row, row->line);
	/* The row may begin with clean-up for exceptions, which a normal return jumps over. */
	const uint8_t *end = module_dwarf_code(self->unit->info, owner->end - 2, owner->end);
	struct line_row last = { owner->end - 1, row->file, row->line, true, false };
	if (end && last.address > row->address && leaves_frame_and_returns(end))
		add_line(self, &last, last.line);
}

static void plan_row(struct unit_planner *self, const struct line_row *row, uint64_t row_end)
{
	if (!row->line || !is_file_chosen(self, row->file))
		return;
	struct instance *owner = unit_owner(self->unit, row);
	if (!is_code_chosen(self, owner, row->file) ||
	    (!row->is_statement && (!owner || owner->entry != row->address)))
		return;
	unsigned number = row->line;
	struct source_function *function = function_at(self, owner, row);
	if (function) {
		struct instance_state *state = state_of(self, owner);
		function->last_line = MAX(function->last_line, row->line);
		/* An inlined copy may have several ways in. */
		if (!state->is_entered || row->address == owner->entry || owner->is_inlined)
			ARRAY_PUSH(function->entries, row->address);
		/* The prologue stands for the line with the name, not that of the opening brace. */
		if (!state->is_entered && row->address == owner->entry && !owner->is_inlined)
			number = function->line;
		if (number != row->line && row->ends_prologue) /* It has none. */
			add_line(self, row, row->line);
		state->is_entered = true;
	}
	if (!row->is_statement)
		return;
	if (self->is_plain_gcc && owner && !owner->is_inlined && row_end >= owner->end &&
	    row->address != owner->entry)
		add_epilogue(self, owner, row);
	else
		add_line(self, row, number);
}

static void plan_unit(struct planner *planner, struct unit *unit)
{
	unit_find_instances(unit);
	/* LLVM marks only the first of a line's adjacent rows, though a jump may lead to a later
	 * one. */
	if (unit_is_llvms(unit))
		ARRAY_FOREACH(row, unit->lines.rows)
			row->is_statement = true;
	AUTO_FREE struct file_state *files = xcalloc(unit->lines.paths.count + 1, sizeof *files);
	AUTO_FREE struct instance_state *states =
		xcalloc(unit->instances.count + 1, sizeof *states);
	struct unit_planner self = { planner, unit, unit_is_plain_gcc(unit), files, states };
	ARRAY_FOREACH(sequence, unit->lines.sequences) {
		if (!claim_sequence(planner, unit, *sequence))
			continue;
		planner->plan.has_lines = true;
		const struct line_row *rows = unit->lines.rows.items + sequence->first_row;
		for (size_t i = 0; i < sequence->row_count; i++)
			plan_row(&self, &rows[i],
				 i + 1 < sequence->row_count ? rows[i + 1].address : sequence->end);
	}
}

static void plan_units(struct planner *planner, struct module_dwarf *info)
{
	Dwarf_CU *header = NULL;
	Dwarf_Die die;
	uint8_t type;
	int end;
	while (!(end = dwarf_get_units(info->main.dwarf, header, &header, NULL, &type, &die,
				       NULL))) {
		if (type == DW_UT_partial || type == DW_UT_type || !die.addr)
			continue;
		AUTO(unit_close) struct unit unit;
		if (unit_open(&unit, info, die))
			plan_unit(planner, &unit);
	}
	if (end < 0)
		NOTE_PROBLEM(&info->problem, "the debug information of %s is damaged",
			     info->program->path);
}

static void plan_function(struct planner *planner, const struct source_function *function)
{
	AUTO_FREE char *name = lcov_function_name(function->name);
	struct counts_function *counted =
		counts_function(counts_file(planner->counts, function->path), name, function->line);
	counted->last_line = MAX(counted->last_line, function->last_line);
	ARRAY_FOREACH(entry, function->entries)
		ARRAY_PUSH(planner->plan.breakpoints,
			   (struct breakpoint){ *entry, &counted->hits });
}

static void free_function(struct source_function *function)
{
	free(function->key);
	free(function->name);
	free(function->entries.items);
	free(function);
}

static int by_address(const void *one, const void *other)
{
	const struct breakpoint *a = one, *b = other;
	return (a->elf_addr > b->elf_addr) - (a->elf_addr < b->elf_addr);
}

struct plan plan_module(struct elf_file *module, const struct scope *scope, struct counts *counts,
			struct error *problem)
{
	struct planner planner = { .scope = scope, .counts = counts };
	AUTO(module_dwarf_close) struct module_dwarf info;
	if (module_dwarf_open(&info, module))
		plan_units(&planner, &info);
	COUNTS_FOREACH(function, planner.functions)
		plan_function(&planner, function);
	HASH_FREE_ALL(planner.functions, free_function);
	key_set_free(&planner.starts);
	if (planner.plan.breakpoints.count)
		qsort(planner.plan.breakpoints.items, planner.plan.breakpoints.count,
		      sizeof(struct breakpoint), by_address);
	*problem = info.problem;
	return planner.plan;
}
