#include "symbolize/module.h"
#include "symbolize/debug_search.h"
#include "symbolize/dwarf_file.h"
#include "symbolize/dwarf_index.h"
#include "symbolize/mini_debug.h"
#include "symbolize/problem.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

struct module {
	struct elf_file *program;
	struct elf_file *detached, *supplement, *mini_debug; /* Each NULL if there is none. */
	struct dwarf_file dwarf, supplement_dwarf;
	struct symbol_table *symbols;
	struct function_names *names;
	struct dwarf_index *index; /* NULL without DWARF. */
	struct error problem;
};

static const struct elf_file *file_with_symtab(struct module *module)
{
	if (module->detached && elf_file_section(module->detached, ".symtab"))
		return module->detached;
	if (!elf_file_section(module->program, ".symtab"))
		module->mini_debug = mini_debug_open(module->program, &module->problem);
	return module->mini_debug ?: module->program;
}

static void open_dwarf(struct module *module, struct elf_file *file)
{
	module->supplement = debug_search_supplement(file, &module->problem);
	dwarf_file_open(&module->dwarf, file, &module->problem);
	if (!module->dwarf.dwarf)
		return;
	if (module->supplement)
		dwarf_file_open(&module->supplement_dwarf, module->supplement, &module->problem);
	if (module->supplement_dwarf.dwarf)
		dwarf_setalt(module->dwarf.dwarf, module->supplement_dwarf.dwarf);
	module->index =
		dwarf_index_new(module->dwarf.dwarf, file->path, module->names, &module->problem);
}

bool module_open(int fd, const char *path, struct module **out, struct error *err)
{
	int own_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (own_fd < 0)
		return error_from_errno(err, errno, "cannot read %s", path);
	struct elf_file *program = elf_file_adopt(own_fd, path, err);
	if (!program)
		return false;

	struct module *module = xcalloc(1, sizeof *module);
	module->program = program;
	if (!elf_file_is_whole(program))
		NOTE_PROBLEM(&module->problem, "%s is damaged or cut short", path);
	if (!dwarf_file_is_in(program))
		module->detached = debug_search_detached(program, &module->problem);
	module->symbols = symbol_table_read(program, file_with_symtab(module), &module->problem);
	module->names = function_names_new(module->symbols);
	struct elf_file *debug = module->detached ?: program;
	if (dwarf_file_is_in(debug))
		open_dwarf(module, debug);
	*out = module;
	return true;
}

void module_close(struct module *module)
{
	if (!module)
		return;
	dwarf_index_free(module->index);
	function_names_free(module->names);
	symbol_table_free(module->symbols);
	dwarf_file_close(&module->dwarf);
	dwarf_file_close(&module->supplement_dwarf);
	elf_file_close(module->mini_debug);
	elf_file_close(module->supplement);
	elf_file_close(module->detached);
	elf_file_close(module->program);
	free(module);
}

/* Stores the real function first. */
static size_t locate(struct module *module, uint64_t elf_addr, struct located_function *found)
{
	if (!elf_file_is_code(module->program, elf_addr))
		return 0;
	struct aliases aliases = symbol_table_find(module->symbols, elf_addr);
	size_t count =
		module->index ? dwarf_index_find(module->index, elf_addr, aliases, found) : 0;
	if (count)
		return count;

	struct plt_stub stub;
	*found = (struct located_function){ 0 };
	if (aliases.count)
		found->function = function_of_symbol(module->names, aliases.symbols);
	else if (plt_find_stub(module->program, module->symbols, elf_addr, &stub))
		found->function = function_of_stub(module->names, &stub);
	return found->function != NULL;
}

size_t module_lookup(struct module *module, uint64_t elf_addr, struct source_frame *frames,
		     size_t capacity)
{
	struct located_function found[DWARF_INDEX_MAX_FRAMES];
	size_t located = locate(module, elf_addr, found), count = 0;
	/* A frame without a name ends the chain: its caller still has the right line. */
	while (count < MIN(located, capacity) && found[count].function->name.function)
		count++;
	for (size_t i = 0; i < count; i++) {
		const struct function *function = found[i].function;
		frames[count - 1 - i] = (struct source_frame){
			.function = function->name.function,
			.signature = function->name.signature,
			.linkage_name = function->name.linkage_name,
			.file = found[i].where.file,
			.line = found[i].where.line,
			.start_line = function->start_line,
		};
	}
	return count;
}

const char *module_problem(const struct module *module)
{
	return module->problem.message[0] ? module->problem.message : NULL;
}
