#include "cover/plan/landmarks.h"

#include "common/text.h"

#include <string.h>

static void note_landmarks(const struct elf_file *module, const char *table,
			   struct landmarks *found)
{
	Elf_Scn *section = elf_file_section(module, table);
	GElf_Shdr header;
	if (!section || !gelf_getshdr(section, &header))
		return;
	Elf_Data *symbols = elf_getdata(section, NULL);
	const Elf_Data *names = elf_getdata(elf_getscn(module->elf, header.sh_link), NULL);
	GElf_Sym symbol;
	for (int i = 0; names && gelf_getsym(symbols, i, &symbol); i++) {
		const char *name = string_in_table(names, symbol.st_name);
		if (!name || symbol.st_shndx == SHN_UNDEF ||
		    GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
			continue;
		if (!strcmp(name, "_dl_debug_state"))
			found->debug_state = symbol.st_value;
		else if (!strcmp(name, "__libc_start_main"))
			found->makes_system_calls = true;
		else if (text_starts_with(name, "_ZN11__sanitizer12StopTheWorldE") &&
			 !strchr(name, '.'))
			found->stop_the_world = symbol.st_value;
	}
}

/* A program that needs no loader brings its own C library, or runtime. */
static bool is_static_program(const struct elf_file *module)
{
	return !elf_file_segment(module, PT_INTERP) && module->header.e_type == ET_EXEC;
}

struct landmarks landmarks_find(const struct elf_file *module)
{
	struct landmarks found = { NO_LANDMARK, NO_LANDMARK, is_static_program(module) };
	found.makes_system_calls |= text_starts_with(text_base_name(module->path), "libpthread");
	note_landmarks(module, ".dynsym", &found);
	note_landmarks(module, ".symtab", &found);
	return found;
}
