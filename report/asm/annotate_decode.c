#include "report/asm/annotate_decode.h"

#include "common/cleanup.h"
#include "common/optional_library.h"
#include "formats/profile/names.h"
#include "report/asm/instruction_set.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_FUNCTION = 4 * 1024 * 1024 };

#define CAPSTONE_FUNCTIONS(EACH) \
	EACH(cs_open) EACH(cs_option) EACH(cs_disasm) EACH(cs_free) EACH(cs_strerror) EACH(cs_close)
#define AS_TEXT(number) #number
#define VERSIONED(name, number) name AS_TEXT(number)

/* Relocating its tables would double the time that every command takes to start. */
static struct {
	CAPSTONE_FUNCTIONS(LIBRARY_POINTER)
} capstone;

static bool load_capstone(struct error *err)
{
	static const char *const symbols[] = { CAPSTONE_FUNCTIONS(LIBRARY_SYMBOL) };
	static const struct optional_library library = {
		.file = VERSIONED("libcapstone.so.", CS_API_MAJOR),
		.package = VERSIONED("libcapstone", CS_API_MAJOR),
		.needed_by = "--asm",
		.symbols = symbols,
		.symbol_count = COUNT_OF(symbols),
	};
	return optional_library_load(&library, &capstone, err);
}

static const char *name_at(struct program_file *file, uint64_t elf_addr)
{
	struct module *module = program_file_module(file);
	struct source_frame frame;
	return module && module_lookup(module, elf_addr, &frame, 1) ? frame.function : NULL;
}

/* A function is what the unwind tables say, or else the code that bears its name. */
struct extent {
	uint64_t start;
	const char *name; /* NULL if the tables have it. */
};

static bool is_within(struct program_file *file, const struct extent *extent, uint64_t elf_addr)
{
	uint64_t start;
	if (!extent->name)
		return program_file_function_start(file, elf_addr, &start) &&
		       start == extent->start;
	const char *name = name_at(file, elf_addr);
	return name && strcmp(name, extent->name) == 0;
}

static bool find_extent(struct program_file *file, uint64_t elf_addr, struct extent *extent)
{
	*extent = (struct extent){ elf_addr, NULL };
	if (program_file_function_start(file, elf_addr, &extent->start))
		return true;
	extent->name = name_at(file, elf_addr);
	while (extent->name && elf_addr - extent->start < LONGEST_FUNCTION &&
	       is_within(file, extent, extent->start - 1))
		extent->start--;
	return extent->name != NULL;
}

static char *as_bytes(const uint8_t *code, size_t size)
{
	char text[LONGEST_INSTRUCTION * 3 + 1] = "";
	for (size_t i = 0; i < size; i++)
		snprintf(text + 3 * i, 4, " %02x", code[i]);
	return xasprintf("(not decoded:%s)", text);
}

static char *as_text(struct program_file *file, const struct extent *extent, const cs_insn *decoded)
{
	const char *mnemonic = decoded->mnemonic, *target_name = NULL;
	if (!*decoded->op_str)
		return xstrdup(mnemonic);
	uint64_t target;
	enum branch_kind branch = instruction_branch(decoded, &target);
	if (branch == BRANCH_CALL || (branch == BRANCH_JUMP && !is_within(file, extent, target)))
		target_name = name_at(file, target);
	if (!target_name)
		return xasprintf("%-7s %s", mnemonic, decoded->op_str);
	AUTO_FREE char *name = name_without_templates(target_name);
	return xasprintf("%-7s %s <%s>", mnemonic, decoded->op_str, name);
}

static bool decode_one(struct program_file *file, const struct extent *extent, csh decoder,
		       struct instruction *instruction)
{
	uint8_t code[LONGEST_INSTRUCTION] = { 0 };
	size_t size = sizeof code;
	while (size && !elf_image_read(file->image, instruction->elf_addr, code, size))
		size--;
	if (!size)
		return false;
	cs_insn *decoded = NULL;
	size_t count = capstone.cs_disasm(decoder, code, size, instruction->elf_addr, 1, &decoded);
	size_t known_size = instruction_known_size(code);
	if (count && (!known_size || known_size == decoded->size)) {
		instruction->size = decoded->size;
		instruction->text = as_text(file, extent, decoded);
	} else {
		instruction->size = MAX(known_size, 1);
		instruction->text = as_bytes(code, instruction->size);
	}
	if (count)
		capstone.cs_free(decoded, count);
	return true;
}

bool decode_function(struct program_file *file, uint64_t elf_addr, instructions *out,
		     struct error *err)
{
	struct extent extent;
	if (!find_extent(file, elf_addr, &extent))
		return error_set(err, "%s does not say where the code at 0x%" PRIx64 " starts",
				 file->path, elf_addr);
	if (!load_capstone(err))
		return false;
	csh decoder;
	cs_err problem =
		capstone.cs_open(instruction_set.architecture, instruction_set.mode, &decoder);
	if (problem != CS_ERR_OK)
		return error_set(err, "cannot disassemble: %s", capstone.cs_strerror(problem));
	capstone.cs_option(decoder, CS_OPT_SYNTAX, instruction_set.syntax);

	struct instruction next = { .elf_addr = extent.start };
	while (next.elf_addr - extent.start < LONGEST_FUNCTION &&
	       is_within(file, &extent, next.elf_addr) &&
	       decode_one(file, &extent, decoder, &next)) {
		ARRAY_PUSH(*out, next);
		next.elf_addr += next.size;
	}
	capstone.cs_close(&decoder);
	return next.elf_addr > elf_addr ||
	       error_set(err, "%s does not hold the code at 0x%" PRIx64, file->path, elf_addr);
}

void instructions_free(instructions *list)
{
	ARRAY_FOREACH(instruction, *list)
		free(instruction->text);
	free(list->items);
}
