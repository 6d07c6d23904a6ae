/* Stubs are decoded, not counted: their order need not be that of the relocations. */
#include "symbolize/elf/plt.h"

#include <string.h>

enum { SHORT_STUB = 8, LONG_STUB = 16, BND_PREFIX = 0xf2, PUSH = 0x68 };
static const uint8_t ENDBR64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
static const uint8_t JUMP_THROUGH_SLOT[] = { 0xff, 0x25 };

static bool skip(struct elf_bytes *code, const uint8_t *expected, size_t size)
{
	if (code->size < size || memcmp(code->data, expected, size) != 0)
		return false;
	code->data += size;
	code->size -= size;
	return true;
}

static bool read_operand(struct elf_bytes code, int32_t *operand)
{
	if (code.size < sizeof *operand)
		return false;
	memcpy(operand, code.data, sizeof *operand);
	return true;
}

static Elf_Scn *stub_section_at(const struct elf_file *file, uint64_t elf_addr, GElf_Shdr *header,
				uint64_t *until)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, header) || !(header->sh_flags & SHF_EXECINSTR))
			continue;
		if (header->sh_addr > elf_addr)
			*until = MIN(*until, header->sh_addr);
		if (elf_addr - header->sh_addr >= header->sh_size)
			continue;
		*until = MIN(*until, MAX(header->sh_addr + header->sh_size, elf_addr + 1));
		const char *name = elf_file_section_name(file, section, header);
		return !strncmp(name, ".plt", 4) || !strcmp(name, ".iplt") ? section : NULL;
	}
	return NULL;
}

/* Not every linker records the size. A short stub is a jump and a two-byte no-op. */
static size_t stub_size(const Elf_Data *code)
{
	const uint8_t *first = code->d_buf;
	return code->d_size >= SHORT_STUB && first[SHORT_STUB - 1] == 0x90 &&
			       (first[0] == BND_PREFIX || (first[0] == 0xff && first[6] == 0x66))
		       ? SHORT_STUB
		       : LONG_STUB;
}

static const char *relocation_target(const struct elf_file *file,
				     const struct symbol_table *symbols, Elf_Scn *section,
				     const GElf_Rela *relocation)
{
	if (GELF_R_TYPE(relocation->r_info) == R_X86_64_IRELATIVE) {
		struct aliases resolver = symbol_table_find(symbols, relocation->r_addend);
		for (size_t i = 0; i < resolver.count; i++)
			if (resolver.symbols[i].is_indirect &&
			    resolver.symbols[i].start == (uint64_t)relocation->r_addend)
				return resolver.symbols[i].name;
		return NULL;
	}
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Scn *table =
		gelf_getshdr(section, &header) ? elf_getscn(file->elf, header.sh_link) : NULL;
	if (!gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return symbol.st_name ? elf_strptr(file->elf, header.sh_link, symbol.st_name) : NULL;
}

static const char *target_of_slot(const struct elf_file *file, const struct symbol_table *symbols,
				  uint64_t slot)
{
	static const char *const names[] = { ".rela.plt", ".rela.iplt", ".rela.dyn" };
	for (size_t n = 0; n < COUNT_OF(names); n++) {
		Elf_Scn *section = elf_file_section(file, names[n]);
		Elf_Data *relocations = elf_getdata(section, NULL);
		GElf_Rela relocation;
		for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
			if (relocation.r_offset == slot)
				return relocation_target(file, symbols, section, &relocation);
	}
	return NULL;
}

static const char *target_of_index(const struct elf_file *file, const struct symbol_table *symbols,
				   int32_t index)
{
	Elf_Scn *section = elf_file_section(file, ".rela.plt");
	GElf_Rela relocation;
	if (index < 0 || !gelf_getrela(elf_getdata(section, NULL), index, &relocation))
		return NULL;
	return relocation_target(file, symbols, section, &relocation);
}

bool plt_find_stub(const struct elf_file *file, const struct symbol_table *symbols,
		   uint64_t elf_addr, struct plt_stub *stub, uint64_t *until)
{
	GElf_Shdr header = { 0 };
	Elf_Data *section = elf_getdata(stub_section_at(file, elf_addr, &header, until), NULL);
	if (file->header.e_machine != EM_X86_64 || !section || !section->d_buf)
		return false;
	size_t size = stub_size(section), offset = align_down(elf_addr - header.sh_addr, size);
	*until = MIN(*until, header.sh_addr + offset + size);
	if (offset + size > section->d_size)
		return false;

	*stub = (struct plt_stub){ .start = header.sh_addr + offset };
	struct elf_bytes code = { (const uint8_t *)section->d_buf + offset, size };
	skip(&code, ENDBR64, sizeof ENDBR64);
	skip(&code, &(uint8_t){ BND_PREFIX }, 1);
	int32_t operand;
	if (skip(&code, JUMP_THROUGH_SLOT, sizeof JUMP_THROUGH_SLOT)) {
		uint64_t next_instruction = stub->start + (size - code.size) + sizeof operand;
		if (read_operand(code, &operand))
			stub->target = target_of_slot(file, symbols, next_instruction + operand);
	} else if (skip(&code, &(uint8_t){ PUSH }, 1) && read_operand(code, &operand)) {
		/* The lazy half of a stub whose jump is in .plt.sec. */
		stub->target = target_of_index(file, symbols, operand);
	}
	return stub->target;
}
