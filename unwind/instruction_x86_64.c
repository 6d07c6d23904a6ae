#include "unwind/instruction.h"

#include "unwind/registers.h"

#include <string.h>

enum { MOST_PREFIXES = 14, WIDE = 8, EXTENDS_REG = 4, EXTENDS_INDEX = 2, EXTENDS_BASE = 1 };
enum map { MAP_PLAIN, MAP_0F, MAP_0F38, MAP_0F3A };

/* What follows each opcode. m: a ModRM byte. b, w, d: a number of 1, 2 or 4 bytes. z: of 4, or 2
 * with a prefix. v: the same, or 8. B, Z: ModRM and then such a number. o: an address. e: 3 bytes.
 * t, T: as B and Z for `test`, else as m. -: nothing. !: no instruction. */
// clang-format off
static const char plain_forms[] =
	"mmmmbz!!mmmmbz!!" "mmmmbz!!mmmmbz!!" "mmmmbz!!mmmmbz!!" "mmmmbz!!mmmmbz!!"
	"!!!!!!!!!!!!!!!!" "----------------" "!!!m!!!!zZbB----" "bbbbbbbbbbbbbbbb"
	"BZ!Bmmmmmmmmmmmm" "----------!-----" "oooo----bz------" "bbbbbbbbvvvvvvvv"
	"BBw-!!BZe-w-!b!-" "mmmm!!!-mmmmmmmm" "bbbbbbbbdd!b----" "!!!!!-tT------mm";
static const char forms_after_0f[] =
	"mmmm!-----!!!m-B" "mmmmmmmmmmmmmmmm" "mmmm!!!!mmmmmmmm" "------!-!!!!!!!!"
	"mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm-mmmmmmmm"
	"dddddddddddddddd" "mmmmmmmmmmmmmmmm" "---mBmmm---mBmmm" "mmmmmmmmmmBmmmmm"
	"mmBmBBBm--------" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
// clang-format on

struct decoding {
	const uint8_t *at;
	uint8_t rex, map, opcode;
	bool is_short;
	/* Of the ModRM byte. `base` is none unless the operand is it, or it plus `distance`. */
	uint8_t operation, reg, base;
	bool is_memory, is_relative;
	int32_t distance, number;
};

static uint8_t register_of(unsigned low_bits, bool is_extended)
{
	static const uint8_t first_eight[] = { DW_AX, DW_CX, DW_DX, DW_BX,
					       DW_SP, DW_BP, DW_SI, DW_DI };
	return is_extended ? DW_R8 + low_bits % 8 : first_eight[low_bits % 8];
}

static int32_t take_number(struct decoding *decoding, size_t size)
{
	int32_t number =
		size == 1 ? (int8_t)*decoding->at : 0; // NOLINT(*signed-char-misuse,*str34-c)
	if (size == sizeof number)
		memcpy(&number, decoding->at, size);
	decoding->at += size;
	return number;
}

static void take_opcode(struct decoding *decoding)
{
	enum { VEX2 = 0xc5, VEX3 = 0xc4, EVEX = 0x62 };
	const uint8_t *at = decoding->at, *last = at + MOST_PREFIXES;
	for (; at < last && *at &&
	       (*at >> 4 == 4 || strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", *at));
	     at++) {
		decoding->rex = *at >> 4 == 4 ? *at : 0;
		decoding->is_short |= *at == 0x66;
	}
	decoding->is_short &= !(decoding->rex & WIDE);
	if (*at == VEX2 || *at == VEX3 || *at == EVEX) {
		decoding->map = *at == VEX2 ? MAP_0F : (at[1] & 7) ?: MAP_0F38;
		at += *at == VEX2 ? 2 : *at == VEX3 ? 3 : 4;
	} else if (*at == 0x0f) {
		decoding->map = at[1] == 0x38 ? MAP_0F38 : at[1] == 0x3a ? MAP_0F3A : MAP_0F;
		at += decoding->map == MAP_0F ? 1 : 2;
	}
	decoding->opcode = *at;
	decoding->at = at + 1;
}

static void take_operands(struct decoding *decoding)
{
	enum { HAS_INDEX = 4, NO_BASE = 5 };
	uint8_t byte = *decoding->at++, mode = byte >> 6, base = byte & 7;
	decoding->operation = byte >> 3 & 7;
	decoding->reg = register_of(decoding->operation, decoding->rex & EXTENDS_REG);
	decoding->is_memory = mode != 3;
	decoding->is_relative = mode == 0 && base == NO_BASE;
	bool is_indexed = false;
	if (decoding->is_memory && base == HAS_INDEX) {
		is_indexed = (*decoding->at >> 3 & 7) != HAS_INDEX || decoding->rex & EXTENDS_INDEX;
		base = *decoding->at++ & 7;
	}
	bool is_absolute = mode == 0 && base == NO_BASE;
	decoding->base = is_indexed || is_absolute
				 ? NO_REGISTER
				 : register_of(base, decoding->rex & EXTENDS_BASE);
	decoding->distance = take_number(decoding, mode == 1		      ? 1
						   : mode == 2 || is_absolute ? 4
									      : 0);
}

static size_t size_of_number(const struct decoding *decoding, char form)
{
	size_t usual = decoding->is_short ? 2 : 4;
	bool is_test = decoding->operation < 2;
	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'o':
		return 8;
	case 'v':
		return decoding->rex & WIDE ? 8 : usual;
	case 'z':
	case 'Z':
		return usual;
	case 't':
		return is_test;
	case 'T':
		return is_test ? usual : 0;
	default:
		return 0;
	}
}

static struct instruction effect(enum effect kind, uint8_t to, uint8_t from, int64_t amount)
{
	bool needs_from = kind == EFFECT_ASSIGN || kind == EFFECT_LOAD;
	return (struct instruction){ 0, needs_from && from == NO_REGISTER ? EFFECT_CLOBBER : kind,
				     to, from, (int32_t)amount };
}

static struct instruction plain_effect(enum effect kind, int32_t amount)
{
	return effect(kind, NO_REGISTER, NO_REGISTER, amount);
}

/* Only the ways in which code works out an address on its stack are told apart. */
static struct instruction effect_of_move(const struct decoding *code)
{
	enum { ADD = 0, SUBTRACT = 5, COMPARE = 7 };
	bool is_wide = code->rex & WIDE;
	uint8_t base = is_wide ? code->base : NO_REGISTER,
		written = code->is_memory ? NO_REGISTER : code->base;
	switch (code->opcode) {
	case 0x81:
	case 0x83:
		if (code->operation == COMPARE || code->is_memory)
			return plain_effect(EFFECT_NONE, 0);
		return effect(EFFECT_ASSIGN, written,
			      code->operation == ADD || code->operation == SUBTRACT ? base
										    : NO_REGISTER,
			      code->operation == ADD ? code->number : -(int64_t)code->number);
	case 0x89:
		return code->is_memory ? effect(EFFECT_STORE, base, code->reg, code->distance)
				       : effect(EFFECT_ASSIGN, written,
						is_wide ? code->reg : NO_REGISTER, 0);
	case 0x8b:
		return effect(code->is_memory ? EFFECT_LOAD : EFFECT_ASSIGN, code->reg, base,
			      code->distance);
	case 0x8d:
		return effect(EFFECT_ASSIGN, code->reg, base, code->distance);
	case 0x87:
		return effect(EFFECT_CLOBBER, written == DW_SP ? written : code->reg, NO_REGISTER,
			      0);
	default:
		if (code->opcode < 0x38 &&
		    (code->opcode & 5) == 1) /* Arithmetic, either way round. */
			return effect(EFFECT_CLOBBER, code->opcode & 2 ? code->reg : written,
				      NO_REGISTER, 0);
		return plain_effect(EFFECT_NONE, 0);
	}
}

static struct instruction effect_of_group(const struct decoding *code)
{
	enum { CALL = 2, JUMP = 4, PUSH = 6 };
	return plain_effect(code->operation == CALL   ? EFFECT_CALL
			    : code->operation == PUSH ? EFFECT_PUSH
			    : code->operation != JUMP ? EFFECT_NONE
			    : code->is_relative	      ? EFFECT_JUMP_TO_IMPORT
						      : EFFECT_JUMP_ANYWHERE,
			    0);
}

static struct instruction effect_of(const struct decoding *code)
{
	uint8_t named = register_of(code->opcode, code->rex & EXTENDS_BASE);
	if (code->opcode == (code->map == MAP_0F ? 0x1f : 0x90) && code->map <= MAP_0F)
		return plain_effect(EFFECT_PADDING, 0);
	if (code->map != MAP_PLAIN)
		return plain_effect(code->map == MAP_0F && code->opcode >> 4 == 8 ? EFFECT_BRANCH
										  : EFFECT_NONE,
				    code->number);
	switch (code->opcode) {
	case 0x50 ... 0x57:
		return effect(EFFECT_PUSH, NO_REGISTER, named, 0);
	case 0x58 ... 0x5f:
		return effect(EFFECT_POP, named, NO_REGISTER, 0);
	case 0x68:
	case 0x6a:
	case 0x9c:
		return plain_effect(EFFECT_PUSH, 0);
	case 0x8f:
	case 0x9d:
		return plain_effect(EFFECT_POP, 0);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return plain_effect(EFFECT_BRANCH, code->number);
	case 0xc2:
	case 0xc3:
		return plain_effect(EFFECT_RETURN, 0);
	case 0xc8:
		return effect(EFFECT_CLOBBER, DW_BP, NO_REGISTER, 0);
	case 0xc9:
		return plain_effect(EFFECT_LEAVE, 0);
	case 0xe8:
		return plain_effect(EFFECT_CALL, code->number);
	case 0xe9:
	case 0xeb:
		return plain_effect(EFFECT_JUMP, code->number);
	case 0xff:
		return effect_of_group(code);
	default:
		return effect_of_move(code);
	}
}

struct instruction instruction_decode(const uint8_t *code)
{
	struct decoding decoding = { .at = code };
	take_opcode(&decoding);
	const char *form = decoding.map == MAP_PLAIN  ? &plain_forms[decoding.opcode]
			   : decoding.map == MAP_0F   ? &forms_after_0f[decoding.opcode]
			   : decoding.map == MAP_0F3A ? "B"
						      : "m";
	if (strchr("mBZtT", *form))
		take_operands(&decoding);
	decoding.number = take_number(&decoding, size_of_number(&decoding, *form));
	struct instruction found =
		*form == '!' ? plain_effect(EFFECT_STOP, 0) : effect_of(&decoding);
	found.length = decoding.at - code;
	return found;
}
