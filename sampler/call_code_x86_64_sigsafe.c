#include "sampler/call_code.h"

#include <elf.h>

enum {
	MAX_PROLOGUE = 1024,
	/* Opcodes, and the bytes after them that select an operation or a register. */
	CALL_RELATIVE = 0xe8,
	INDIRECT = 0xff,
	CALL_BY_SLOT = 0x15,
	JUMP_BY_SLOT = 0x25,
	CALL_BY_REGISTER = 0xd0,
	LOAD = 0x8b,
	FROM_SLOT_MASK = 0xc7,
	FROM_SLOT = 0x05,
	WIDE = 0x48,
	WIDE_TO_HIGH_REGISTER = 0x4c,
	HIGH_REGISTER = 0x41,
	CALLEE_SAVED = 1 << 3 | 1 << 5 | 0xf << 12,
	MAX_LOOP = 512,
};

uintptr_t slot_use_target(const uint8_t *operand)
{
	return (uintptr_t)operand + sizeof(slot_operand) + *(const slot_operand *)operand;
}

bool slot_use_encode(const uint8_t *operand, const void *slot, slot_operand *value)
{
	intptr_t distance = (intptr_t)slot - (intptr_t)(operand + sizeof *value);
	*value = (slot_operand)distance;
	return *value == distance;
}

bool is_first_such_call(uintptr_t function, uintptr_t return_address)
{
	const uint8_t *operand = (const uint8_t *)return_address - sizeof(slot_operand);
	if ((uintptr_t)operand - function - 2 > MAX_PROLOGUE ||
	    !(operand[-1] == CALL_RELATIVE ||
	      (operand[-2] == INDIRECT && operand[-1] == CALL_BY_SLOT)))
		return false;
	for (const uint8_t *earlier = (const uint8_t *)function; earlier < operand; earlier++)
		if (slot_use_target(earlier) == slot_use_target(operand))
			return false;
	return true;
}

bool relocation_fills_slot(uint32_t type)
{
	return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
}

/* Without a PLT, clang and rustc load a function that they call often into a register, once. */
static bool is_loaded_to_be_called(const uint8_t *opcode, const uint8_t *end)
{
	bool is_high = opcode[-1] == WIDE_TO_HIGH_REGISTER;
	unsigned number = opcode[1] >> 3 & 7;
	if (!(is_high || opcode[-1] == WIDE) || !(CALLEE_SAVED >> (number + 8 * is_high) & 1))
		return false;
	for (const uint8_t *at = opcode + 6; at + 1 < end && at < opcode + MAX_LOOP; at++)
		if (at[0] == INDIRECT && at[1] == CALL_BY_REGISTER + number &&
		    (at[-1] == HIGH_REGISTER) == is_high)
			return true;
	return false;
}

/* Nothing is decoded: four bytes that lead exactly to a slot do not occur by chance. */
bool find_slot_use(uint8_t **code, const uint8_t *end, uintptr_t low, uintptr_t high,
		   struct slot_use *use)
{
	for (uint8_t *at = *code; at + 2 + sizeof(slot_operand) <= end; at++) {
		if ((at[1] & FROM_SLOT_MASK) != FROM_SLOT)
			continue;
		uintptr_t slot = slot_use_target(at + 2);
		if (slot < low || slot > high)
			continue;
		if ((at[0] == INDIRECT && (at[1] == CALL_BY_SLOT || at[1] == JUMP_BY_SLOT)) ||
		    (at[0] == LOAD && at > *code && is_loaded_to_be_called(at, end))) {
			*use = (struct slot_use){ at + 2, slot };
			*code = at + 2;
			return true;
		}
	}
	return false;
}
