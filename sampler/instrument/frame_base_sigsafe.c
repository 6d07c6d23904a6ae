#include "sampler/instrument/frame_base.h"

#include "sampler/sys/kernel.h"

#include <link.h>
#include <string.h>

#define NO_REGISTER UINT64_MAX

/* .eh_frame_hdr, in the only encoding that linkers use. */
struct index {
	uint8_t version, encodings[3];
	int32_t frames;
	uint32_t count;
	struct {
		int32_t function, description; /* From the index's own address. */
	} entries[];
};

enum {
	TABLE_ENCODING = 0x3b,
	MAX_REMEMBERED = 8,
	/* DW_CFA_ operations. The first three have an operand in their low bits. */
	ADVANCE = 0x40,
	OFFSET = 0x80,
	RESTORE = 0xc0,
	ADVANCE_1 = 0x02,
	ADVANCE_2 = 0x03,
	ADVANCE_4 = 0x04,
	REMEMBER = 0x0a,
	RECALL = 0x0b,
	DEFINE = 0x0c,
	DEFINE_REGISTER = 0x0d,
	DEFINE_OFFSET = 0x0e,
	DEFINE_EXPRESSION = 0x0f,
};

struct machine {
	const uint8_t *at, *end;
	uintptr_t address;
	uint64_t code_alignment;
	struct frame_base base, remembered[MAX_REMEMBERED];
	unsigned depth;
};

static const struct index *find_index(const ElfW(Ehdr) * header, uintptr_t bias)
{
	if (!page_is_readable((uintptr_t)header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > PAGE_BYTES)
		return NULL;
	const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
	for (size_t i = 0; i < header->e_phnum; i++)
		if (segments[i].p_type == PT_GNU_EH_FRAME &&
		    segments[i].p_memsz >= sizeof(struct index))
			return (const void *)(bias + segments[i].p_vaddr);
	return NULL;
}

static uint64_t take_fixed(struct machine *machine, size_t size)
{
	uint64_t value = 0;
	memcpy(&value, machine->at, size);
	machine->at += size;
	return value;
}

static uint64_t take_number(struct machine *machine)
{
	uint64_t value = 0;
	for (unsigned shift = 0; machine->at < machine->end; shift += 7) {
		value |= (uint64_t)(*machine->at & 0x7f) << shift % 64;
		if (!(*machine->at++ & 0x80))
			break;
	}
	return value;
}

static void skip_block(struct machine *machine)
{
	uint64_t size = take_number(machine);
	machine->at += size;
}

/* Those that say where registers are saved, and no more. False for any other. */
static bool skip_operation(struct machine *machine, uint8_t operation)
{
	/* A letter for each operand: a number or a block. */
	static const char operands[][4] = {
		[0x00] = ".",	[0x05] = "nn.", [0x06] = "n.",	[0x07] = "n.",
		[0x08] = "n.",	[0x09] = "nn.", [0x10] = "nb.", [0x11] = "nn.",
		[0x14] = "nn.", [0x15] = "nn.", [0x16] = "nb.", [0x2e] = "n.",
	};
	if (operation >= sizeof operands / sizeof *operands || !operands[operation][0])
		return false;
	for (const char *operand = operands[operation]; *operand != '.'; operand++)
		if (*operand == 'b')
			skip_block(machine);
		else
			take_number(machine);
	return true;
}

static bool step(struct machine *machine)
{
	uint8_t operation = *machine->at++;
	switch (operation & RESTORE ?: operation) {
	case ADVANCE:
		machine->address += (operation - ADVANCE) * machine->code_alignment;
		return true;
	case ADVANCE_1:
	case ADVANCE_2:
	case ADVANCE_4:
		machine->address +=
			take_fixed(machine, 1 << (operation - ADVANCE_1)) * machine->code_alignment;
		return true;
	case OFFSET:
		take_number(machine);
		return true;
	case RESTORE:
		return true;
	case REMEMBER:
		machine->remembered[machine->depth++] = machine->base;
		return machine->depth < MAX_REMEMBERED;
	case RECALL:
		if (machine->depth == 0)
			return false;
		machine->base = machine->remembered[--machine->depth];
		return true;
	case DEFINE:
	case DEFINE_REGISTER:
	case DEFINE_OFFSET:
		if (operation != DEFINE_OFFSET)
			machine->base.register_number = take_number(machine);
		if (operation != DEFINE_REGISTER)
			machine->base.offset = take_number(machine);
		return true;
	case DEFINE_EXPRESSION:
		machine->base.register_number = NO_REGISTER;
		skip_block(machine);
		return true;
	default:
		return skip_operation(machine, operation);
	}
}

static bool run(struct machine *machine, uintptr_t address)
{
	while (machine->at < machine->end && machine->address <= address)
		if (!step(machine))
			return false;
	return true;
}

/* Returns the distance back to the record's common part; 0 if it is one. */
static uint32_t open_record(struct machine *machine, const uint8_t *record)
{
	machine->at = record;
	uint64_t length = take_fixed(machine, sizeof(uint32_t));
	machine->end = machine->at + length;
	return take_fixed(machine, sizeof(uint32_t));
}

static bool run_common_part(struct machine *machine, const uint8_t *record, uintptr_t address)
{
	open_record(machine, record);
	const char *augmentation = (const char *)machine->at + 1; /* After the version. */
	machine->at += 1 + strlen(augmentation) + 1;
	machine->code_alignment = take_number(machine);
	take_number(machine); /* The data's alignment. */
	take_number(machine); /* The return address's column. */
	skip_block(machine);
	return augmentation[0] == 'z' && run(machine, address);
}

bool frame_base_find(const void *image, uintptr_t bias, uintptr_t address, struct frame_base *out)
{
	const struct index *index = find_index(image, bias);
	if (!index || index->encodings[2] != TABLE_ENCODING || index->count == 0)
		return false;
	size_t found = 0;
	for (size_t left = index->count; left > 1; left -= left / 2)
		if ((uintptr_t)index + index->entries[found + left / 2].function <= address)
			found += left / 2;

	struct machine machine = { .address = (uintptr_t)index + index->entries[found].function,
				   .base.register_number = NO_REGISTER };
	const uint8_t *record = (const uint8_t *)index + index->entries[found].description;
	uint32_t back = open_record(&machine, record);
	if (!run_common_part(&machine, record + sizeof(uint32_t) - back, address))
		return false;
	open_record(&machine, record);
	uintptr_t function = (uintptr_t)machine.at;
	function += (int32_t)take_fixed(&machine, sizeof(int32_t));
	if (function != machine.address ||
	    address - function >= take_fixed(&machine, sizeof(uint32_t)))
		return false;
	skip_block(&machine);
	if (!run(&machine, address))
		return false;
	*out = machine.base;
	return out->register_number != NO_REGISTER;
}
