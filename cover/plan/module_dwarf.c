#include "cover/plan/module_dwarf.h"

#include "symbolize/dwarf/split_dwarf.h"
#include "symbolize/search/debug_search.h"

static void list_code(struct module_dwarf *info)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(info->program->elf, section));) {
		GElf_Shdr header;
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			range_table_add(&info->code, header.sh_addr,
					header.sh_addr + header.sh_size, elf_ndxscn(section));
	}
	range_table_sort(&info->code);
}

bool module_dwarf_open(struct module_dwarf *info, struct elf_file *program)
{
	*info = (struct module_dwarf){ .program = program };
	if (!dwarf_file_is_in(program))
		info->detached = debug_search_detached(program, &info->problem);
	struct elf_file *file = info->detached ?: program;
	if (!dwarf_file_is_in(file))
		return false;
	list_code(info);
	info->symbols = symbol_table_read(
		program, elf_file_section(file, ".symtab") ? file : program, &info->problem);
	info->names = function_names_new(info->symbols);
	info->supplement = debug_search_supplement(file, &info->problem);
	dwarf_file_open(&info->main, file, &info->problem);
	if (!info->main.dwarf)
		return false;
	if (info->supplement)
		dwarf_file_open(&info->shared, info->supplement, &info->problem);
	else
		split_dwarf_connect(&info->main, file, program, &info->problem);
	if (info->shared.dwarf)
		dwarf_setalt(info->main.dwarf, info->shared.dwarf);
	const struct elf_bytes *sections = info->main.image.sections;
	info->sections = (struct line_sections){ sections[DEBUG_LINE], sections[DEBUG_LINE_STR],
						 sections[DEBUG_STR] };
	return true;
}

void module_dwarf_close(struct module_dwarf *info)
{
	if (info->names) {
		function_names_free(info->names);
		symbol_table_free(info->symbols);
	}
	range_table_free(&info->code);
	dwarf_file_close(&info->main);
	dwarf_file_close(&info->shared);
	elf_file_close(info->supplement);
	elf_file_close(info->detached);
}

bool module_dwarf_is_code(const struct module_dwarf *info, uint64_t start, uint64_t end)
{
	const struct range *section = range_table_find(&info->code, start);
	return section && end <= section->end;
}

const uint8_t *module_dwarf_code(const struct module_dwarf *info, uint64_t start, uint64_t end)
{
	const struct range *section = range_table_find(&info->code, start);
	const Elf_Data *data =
		section ? elf_getdata(elf_getscn(info->program->elf, section->value), NULL) : NULL;
	if (!data || !data->d_buf || end - section->start > data->d_size)
		return NULL;
	return (const uint8_t *)data->d_buf + (start - section->start);
}
