/* unwind/instruction.h: what one instruction does to the flow of control, and to the registers that
 * lead to its frame. capstone knows too little of AVX-512, in which much assembly is written, and
 * is too slow to go over every stretch of code that has no table. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum effect {
	EFFECT_NONE,
	EFFECT_PADDING,
	EFFECT_PUSH,	/* from */
	EFFECT_POP,	/* to */
	EFFECT_ASSIGN,	/* to = from + amount */
	EFFECT_LOAD,	/* to = *(from + amount) */
	EFFECT_STORE,	/* *(to + amount) = from */
	EFFECT_CLOBBER, /* to = something else */
	EFFECT_LEAVE,
	/* The next three go so many bytes past their end; an indirect call, 0. */
	EFFECT_CALL,
	EFFECT_BRANCH,
	EFFECT_JUMP,
	EFFECT_JUMP_TO_IMPORT,
	EFFECT_JUMP_ANYWHERE,
	EFFECT_RETURN,
	EFFECT_STOP, /* A trap, or no instruction at all. */
};

enum { NO_REGISTER = UINT8_MAX, INSTRUCTION_ROOM = 32 };

struct instruction {
	uint8_t length, effect, to, from; /* Registers have DWARF's numbers. */
	int32_t amount;
};

/* It may look at INSTRUCTION_ROOM bytes. The length is at least 1. */
struct instruction instruction_decode(const uint8_t *code);
