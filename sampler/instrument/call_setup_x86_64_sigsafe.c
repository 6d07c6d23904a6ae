/* Decodes the few instructions that put a call's arguments in place, and gives up at any other. */
#include "sampler/instrument/call_code.h"

enum { AX, CX, DX, SP = 4, BP, SI, DI, R8, R9, R10, R11, NONE = 16 };
enum { MAX_INSTRUCTIONS = 32, MAX_LENGTH = 15 };
enum { REX = 0x40, WIDE = 8, FIRST_IS_HIGH = 4, SECOND_IS_HIGH = 1 };
enum { ESCAPE = 0x0f, VEX = 0xc5, ZERO_UPPER = 0x77, SET_BYTE = 0xb0, SET = 0xb8, INDIRECT = 0xff };
enum { CALL_OPERATION = 2, BOTH_REGISTERS = 3 };

#define SIZE_PREFIXES "\x66\xf2\xf3"
#define INTEGER_MOVES "\x31\x63\x88\x89\x8a\x8b\x8d"
#define WIDENING_MOVES "\xb6\xb7\xbe\xbf"
#define VECTOR_MOVES "\x10\x11\x28\x29\x57\x6f\x7f\xd6\xef"
#define FLOAT_MOVES "\xd9\xdb\xdd"

struct instruction {
	const uint8_t *next;	/* NULL if it is not understood. */
	unsigned first, second; /* The integer registers that it names, other than in an address. */
	bool is_call;
};

static bool is_one_of(uint8_t byte, const char *bytes)
{
	while (*bytes && (uint8_t)*bytes != byte)
		bytes++;
	return *bytes;
}

static const uint8_t *skip_operands(const uint8_t *at)
{
	unsigned mode = *at >> 6, base = *at & 7;
	if (mode == BOTH_REGISTERS)
		return at + 1;
	if (base == SP)
		base = *++at & 7;
	return at + 1 + (mode == 1 ? 1 : mode == 2 || base == BP ? 4 : 0);
}

static struct instruction on_integers(const uint8_t *operands, unsigned rex)
{
	unsigned first = (*operands >> 3 & 7) | (rex & FIRST_IS_HIGH ? 8 : 0),
		 second = (*operands & 7) | (rex & SECOND_IS_HIGH ? 8 : 0);
	return (struct instruction){ skip_operands(operands), first,
				     *operands >> 6 == BOTH_REGISTERS ? second : NONE, false };
}

static struct instruction on_others(const uint8_t *next)
{
	return (struct instruction){ next, NONE, NONE, false };
}

static struct instruction decode(const uint8_t *at)
{
	if (at[0] == VEX && at[2] == ZERO_UPPER)
		return on_others(at + 3);
	if (at[0] == VEX)
		return on_others(is_one_of(at[2], VECTOR_MOVES) ? skip_operands(at + 3) : NULL);
	bool has_size = is_one_of(*at, SIZE_PREFIXES);
	at += has_size;
	unsigned rex = (*at & 0xf0) == REX ? *at++ : 0;
	if (at[0] == ESCAPE && is_one_of(at[1], WIDENING_MOVES))
		return on_integers(at + 2, rex);
	if (at[0] == ESCAPE)
		return on_others(is_one_of(at[1], VECTOR_MOVES) ? skip_operands(at + 2) : NULL);
	if (is_one_of(at[0], INTEGER_MOVES))
		return on_integers(at + 1, rex);
	if (is_one_of(at[0], FLOAT_MOVES))
		return on_others(skip_operands(at + 1));
	if ((at[0] & 0xf0) == SET_BYTE && !has_size) {
		size_t size = at[0] < SET ? 1 : rex & WIDE ? 8 : 4;
		return (struct instruction){ at + 1 + size,
					     (at[0] & 7) | (rex & SECOND_IS_HIGH ? 8 : 0), NONE,
					     false };
	}
	if (at[0] != INDIRECT || (at[1] >> 3 & 7) != CALL_OPERATION)
		return on_others(NULL);
	return (struct instruction){ NULL, NONE, on_integers(at + 1, rex).second, true };
}

bool register_is_spent_on_call(const uint8_t *at, const uint8_t *end, unsigned number)
{
	/* One that can hold an argument is only taken where a variadic call needs AX. */
	bool is_spare = number == AX || number == R10 || number == R11,
	     can_be_spare =
		     number == CX || number == DX || number == SI || number == R8 || number == R9;
	for (size_t i = 0; i < MAX_INSTRUCTIONS && at && at + MAX_LENGTH <= end; i++) {
		struct instruction instruction = decode(at);
		if (instruction.first == number || instruction.second == number)
			return instruction.is_call && is_spare;
		is_spare |= can_be_spare && instruction.first == AX;
		at = instruction.next;
	}
	return false;
}
