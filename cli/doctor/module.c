/* That a section exists says little: the C runtime's objects bring unwind tables, and on some
 * systems lines, into every program. So addresses all over the code are looked up. */
#include "cli/doctor/module.h"

#include "common/text.h"
#include "report/resolve/program_file.h"
#include "symbolize/search/debug_search.h"

#include <fcntl.h>
#include <string.h>

enum {
	CHECKS = 256,
	RUNTIME_CODE_SIZE = 512, /* The most that the C runtime's start-up code takes. */
};

struct counts {
	size_t checks, with_line, with_table;
};

static bool is_runtime_code(const char *function)
{
	static const char *const prefixes[] = { "_start",
						"deregister_tm_clones",
						"register_tm_clones",
						"__do_global_dtors_aux",
						"frame_dummy",
						"__libc_csu_",
						"_dl_relocate_static_pie" };
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_starts_with(function, prefixes[i]))
			return true;
	return false;
}

static struct counts check_code(struct program_file *file, const GElf_Shdr *code, bool has_symbols)
{
	struct counts counts = { 0 };
	uint64_t count = MIN(code->sh_size, CHECKS), start;
	for (uint64_t i = 0; i < count; i++) {
		uint64_t elf_addr = code->sh_addr + i * code->sh_size / count;
		struct source_frame frame = { 0 };
		bool is_named = module_lookup(file->module, elf_addr, &frame, 1);
		/* With all symbols at hand, what has no name is padding. */
		if (is_named ? is_runtime_code(frame.function) : has_symbols)
			continue;
		counts.checks++;
		counts.with_line += frame.line != 0;
		counts.with_table += program_file_function_start(file, elf_addr, &start);
	}
	return counts;
}

/* Even a well-built file has some code, such as assembly, that goes without. */
static enum extent extent_of(size_t hits, size_t checks)
{
	return hits == 0 ? EXTENT_NONE : 2 * hits < checks ? EXTENT_SOME : EXTENT_ALL;
}

static bool has_section(const struct elf_file *file, const char *name)
{
	return file && elf_file_section(file, name);
}

static bool has_lines(const struct elf_file *file)
{
	return has_section(file, ".debug_line") || has_section(file, ".zdebug_line");
}

static void examine_sections(struct elf_file *file, struct module_health *health, GElf_Shdr *code)
{
	struct elf_file *detached =
		has_lines(file) ? NULL : debug_search_detached(file, &health->problem);
	if (has_section(file, ".symtab") || has_section(detached, ".symtab") ||
	    has_section(file, ".gnu_debugdata"))
		health->symbols = EXTENT_ALL;
	else if (elf_file_segment(file, PT_DYNAMIC))
		health->symbols = EXTENT_SOME;
	health->lines = has_lines(file) || has_lines(detached) ? EXTENT_ALL : EXTENT_NONE;
	health->unwind_tables =
		elf_file_segment(file, PT_GNU_EH_FRAME) || has_section(file, ".eh_frame")
			? EXTENT_ALL
			: EXTENT_NONE;
	if (has_section(file, ".debug_frame"))
		health->unwind_tables = EXTENT_ALL;
	if (has_section(file, ".go.buildinfo"))
		health->symbols = health->lines = health->unwind_tables = EXTENT_ALL;
	health->has_detached_file = detached;
	for (const GElf_Phdr *segment = file->segments; segment->p_type != PT_NULL; segment++)
		health->has_code |= segment->p_type == PT_LOAD && segment->p_flags & PF_X;
	if (has_section(file, ".text"))
		gelf_getshdr(elf_file_section(file, ".text"), code);
	elf_file_close(detached);
}

static void examine_code(struct program_file *file, const GElf_Shdr *code,
			 struct module_health *health)
{
	if (!program_file_module(file))
		return;
	bool has_symbols = health->symbols == EXTENT_ALL;
	struct counts counts = check_code(file, code, has_symbols);
	/* In a small stripped file, the runtime's code cannot be told from the rest. */
	if (counts.checks && (has_symbols || code->sh_size > 2 * RUNTIME_CODE_SIZE)) {
		health->lines = extent_of(counts.with_line, counts.checks);
		health->unwind_tables = extent_of(counts.with_table, counts.checks);
	}
	if (module_problem(file->module))
		error_set(&health->problem, "%s", module_problem(file->module));
}

struct module_health module_examine(const char *path)
{
	struct module_health health = { 0 };
	struct program_file *file;
	if (!program_file_open(path, &file, &health.problem))
		return health;
	struct elf_file *sections =
		elf_file_adopt(fcntl(file->fd, F_DUPFD_CLOEXEC, 0), path, &health.problem);
	if (sections) {
		GElf_Shdr code = { 0 };
		examine_sections(sections, &health, &code);
		examine_code(file, &code, &health);
	}
	elf_file_close(sections);
	program_file_close(file);
	return health;
}
