#include "sampler/instrument/call_code.h"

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
	BOTH_REGISTERS = 0xc0,
	STORE = 0x89,
	LOAD_ADDRESS = 0x8d,
	TWO_BYTE_OPCODE = 0x0f,
	LAST_ARITHMETIC = 0x3b,
	POP = 0x58,
	RETURN = 0xc3,
	JUMP_RELATIVE = 0xe9,
	/* The REX prefix, and its bits. */
	PREFIX_MASK = 0xf0,
	PREFIX = 0x40,
	WIDE = 8,
	FIRST_IS_HIGH = 4,
	SECOND_IS_HIGH = 1,
	CALLEE_SAVED = 1 << 3 | 1 << 5 | 0xf << 12,
	MAX_LIFE = 2048, /* Of a value in a register, in bytes of code. */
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

enum use { UNUSED, CALLED, READ, REPLACED };

/* What the bytes at `at` would do with a register, if an instruction began there. */
static enum use use_of_register(const uint8_t *at, unsigned number)
{
	bool has_prefix = (at[0] & PREFIX_MASK) == PREFIX;
	const uint8_t *opcode = at + has_prefix;
	unsigned prefix = has_prefix ? at[0] : 0;
	bool is_first = ((opcode[1] >> 3 & 7) | (prefix & FIRST_IS_HIGH ? 8 : 0)) == number;
	bool is_second = opcode[1] >= BOTH_REGISTERS &&
			 ((opcode[1] & 7) | (prefix & SECOND_IS_HIGH ? 8 : 0)) == number;
	if (opcode[0] == INDIRECT && (opcode[1] & ~7) == CALL_BY_REGISTER && is_second &&
	    (has_prefix || at[-1] != (PREFIX | SECOND_IS_HIGH)))
		return CALLED;
	if (!(prefix & WIDE))
		return UNUSED;
	if (opcode[0] == LOAD || opcode[0] == LOAD_ADDRESS)
		return is_second ? READ : is_first ? REPLACED : UNUSED;
	if (opcode[0] == STORE)
		return is_first ? READ : is_second ? REPLACED : UNUSED;
	if (opcode[0] == TWO_BYTE_OPCODE) /* Conditional moves, and moves to vector registers. */
		return opcode[2] >= BOTH_REGISTERS && (opcode[2] & 7) == number % 8 ? READ : UNUSED;
	return opcode[0] <= LAST_ARITHMETIC && (is_first || is_second) ? READ : UNUSED;
}

/* Whether nothing but pops stands between `at` and a return or a tail call. */
static bool is_in_epilogue(const uint8_t *at, const uint8_t *end)
{
	while (at + 1 < end && ((*at & ~7) == POP || *at == (PREFIX | SECOND_IS_HIGH)))
		at++;
	return *at == RETURN || *at == JUMP_RELATIVE || *at == INDIRECT;
}

/* Without a PLT, clang and rustc load a function into a register: once if they call it often, and
 * for each call if they do not optimise. Where anything else may be done with that, the program
 * must get the real address. */
static bool is_loaded_to_be_called(const uint8_t *opcode, const uint8_t *end)
{
	unsigned number = (opcode[1] >> 3 & 7) | (opcode[-1] & FIRST_IS_HIGH ? 8 : 0);
	if ((opcode[-1] & ~FIRST_IS_HIGH) != (PREFIX | WIDE))
		return false;
	if (!(CALLEE_SAVED >> number & 1))
		return register_is_spent_on_call(opcode + 6, end, number);
	bool is_called = false;
	for (const uint8_t *at = opcode + 6; at + 3 < end && at < opcode + MAX_LIFE; at++) {
		enum use use = use_of_register(at, number);
		bool is_popped = at[0] == POP + number % 8 &&
				 (at[-1] == (PREFIX | SECOND_IS_HIGH)) == (number >= 8) &&
				 is_in_epilogue(at, end);
		if (use == READ)
			return false;
		if (use == REPLACED || is_popped)
			break;
		is_called |= use == CALLED;
	}
	return is_called;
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
