#include "symbolize/dwarf/debug_info.h"

#include "symbolize/dwarf/dwarf_file.h"
#include "symbolize/dwarf/split_dwarf.h"
#include "symbolize/elf/problem.h"
#include "symbolize/elf/variables.h"
#include "symbolize/search/debug_search.h"
#include "symbolize/search/mini_debug.h"

#include <stdlib.h>

struct debug_info {
	struct elf_file *program;
	struct elf_file *detached, *supplement, *mini_debug; /* Each NULL if there is none. */
	struct elf_file *with_dwarf; /* The program, the detached file, or NULL. */
	struct dwarf_file dwarf, supplement_dwarf;
	struct symbol_table *symbols; /* NULL until it is loaded. */
	struct function_names *names;
	struct dwarf_index *index; /* NULL without DWARF. */
	struct error problem;
};

static const struct elf_file *file_with_symtab(struct debug_info *info)
{
	if (info->detached && elf_file_section(info->detached, ".symtab"))
		return info->detached;
	if (!elf_file_section(info->program, ".symtab"))
		info->mini_debug = mini_debug_open(info->program, &info->problem);
	return info->mini_debug ?: info->program;
}

static void open_dwarf(struct debug_info *info, struct elf_file *file)
{
	dwarf_file_open(&info->dwarf, file, &info->problem);
	if (!info->dwarf.dwarf)
		return;
	if (info->supplement)
		dwarf_file_open(&info->supplement_dwarf, info->supplement, &info->problem);
	else
		split_dwarf_connect(&info->dwarf, file, info->program, &info->problem);
	if (info->supplement_dwarf.dwarf)
		dwarf_setalt(info->dwarf.dwarf, info->supplement_dwarf.dwarf);
	info->index = dwarf_index_new(info->dwarf.dwarf, file->path, info->names, &info->problem);
}

struct debug_info *debug_info_find(struct elf_file *program)
{
	struct debug_info *info = xcalloc(1, sizeof *info);
	info->program = program;
	if (!elf_file_is_whole(program))
		NOTE_PROBLEM(&info->problem, "%s is damaged or cut short", program->path);
	if (!dwarf_file_is_in(program))
		info->detached = debug_search_detached(program, &info->problem);
	if (dwarf_file_is_in(info->detached ?: program))
		info->with_dwarf = info->detached ?: program;
	if (info->with_dwarf)
		info->supplement = debug_search_supplement(info->with_dwarf, &info->problem);
	return info;
}

struct debug_files debug_info_files(const struct debug_info *info)
{
	return (struct debug_files){ info->program, info->with_dwarf, info->supplement };
}

bool debug_info_has_only_exports(const struct debug_info *info)
{
	return !info->detached && !info->with_dwarf &&
	       !elf_file_section(info->program, ".symtab") &&
	       !elf_file_section(info->program, ".gnu_debugdata");
}

bool debug_info_has_changed(const struct debug_info *info)
{
	return elf_file_has_changed(info->program) ||
	       (info->detached && elf_file_has_changed(info->detached)) ||
	       (info->supplement && elf_file_has_changed(info->supplement));
}

bool debug_info_load(struct debug_info *info)
{
	if (info->symbols)
		return true;
	if (debug_info_has_changed(info)) {
		NOTE_PROBLEM(&info->problem, "%s or its debug file changed before it was read",
			     info->program->path);
		return false;
	}
	info->symbols = symbol_table_read(info->program, file_with_symtab(info), &info->problem);
	info->names = function_names_new(info->symbols);
	if (info->with_dwarf)
		open_dwarf(info, info->with_dwarf);
	return true;
}

void debug_info_free(struct debug_info *info)
{
	dwarf_index_free(info->index);
	if (info->symbols) {
		function_names_free(info->names);
		symbol_table_free(info->symbols);
	}
	dwarf_file_close(&info->dwarf);
	dwarf_file_close(&info->supplement_dwarf);
	elf_file_close(info->mini_debug);
	elf_file_close(info->supplement);
	elf_file_close(info->detached);
	elf_file_close(info->program);
	free(info);
}

static size_t locate(struct debug_info *info, uint64_t elf_addr, struct located_function *found,
		     uint64_t *until)
{
	*until = elf_file_next_segment_edge(info->program, elf_addr);
	if (!elf_file_is_code(info->program, elf_addr))
		return 0;
	struct aliases aliases = symbol_table_find_until(info->symbols, elf_addr, until);
	size_t count =
		info->index ? dwarf_index_find(info->index, elf_addr, aliases, found, until) : 0;
	if (count)
		return count;

	struct plt_stub stub;
	*found = (struct located_function){ 0 };
	if (aliases.count)
		found->function = function_of_symbol(info->names, aliases.symbols);
	else if (plt_find_stub(info->program, info->symbols, elf_addr, &stub, until))
		found->function = function_of_stub(info->names, &stub);
	return found->function != NULL;
}

size_t debug_info_lookup(struct debug_info *info, uint64_t elf_addr,
			 struct source_frame frames[DWARF_INDEX_MAX_FRAMES], uint64_t *until)
{
	*until = UINT64_MAX;
	if (!debug_info_load(info))
		return 0;
	struct located_function found[DWARF_INDEX_MAX_FRAMES];
	size_t located = locate(info, elf_addr, found, until), count = 0;
	/* A frame without a name ends the chain: its caller still has the right line. */
	for (; count < located && found[count].function->name.function; count++) {
		const struct elf_function *function = found[count].function;
		frames[count] = (struct source_frame){
			.function = function->name.function,
			.signature = function->name.signature,
			.linkage_name = function->name.linkage_name,
			.file = found[count].where.file,
			.line = found[count].where.line,
			.start_line = function->start_line,
		};
	}
	return count;
}

char *debug_info_variable_at(const struct debug_info *info, uint64_t elf_addr)
{
	if (debug_info_has_changed(info) && !info->symbols)
		return NULL;
	bool is_detached = info->detached && elf_file_section(info->detached, ".symtab");
	return variable_name_at(info->program, is_detached ? info->detached : info->program,
				elf_addr);
}

bool debug_info_is_sound(const struct debug_info *info)
{
	return !debug_info_problem(info) && !(info->index && dwarf_index_is_split(info->index));
}

const char *debug_info_problem(const struct debug_info *info)
{
	return info->problem.message[0] ? info->problem.message : NULL;
}
