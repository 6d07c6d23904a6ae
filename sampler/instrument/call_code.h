/* sampler/instrument/call_code.h: what the exact modes need of the CPU's machine code. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	IMPORT_COUNT = 16384, /* sampler/instrument/imports_x86_64.S has so many entries and return
				 stubs... */
	IMPORT_ENTRY_BYTES = 13,
	IMPORT_STUB_BYTES = 16,
	IMPORT_STUB_RETURN = 4, /* ...where a function returns so far into its stub. */
};

extern const char import_entries[IMPORT_COUNT][IMPORT_ENTRY_BYTES];
extern const char import_stubs[IMPORT_COUNT][IMPORT_STUB_BYTES];
extern uintptr_t import_returns[IMPORT_COUNT]; /* Where each stub goes on to. */

static inline bool import_is_return(uintptr_t address)
{
	return address - (uintptr_t)import_stubs < sizeof import_stubs;
}

/* Whether the call before `return_address` is the first to its target since `function`, and near
 * it. Safe in signal context. */
bool is_first_such_call(uintptr_t function, uintptr_t return_address);

/* The kinds of relocation that fill a slot with a function's address. */
bool relocation_fills_slot(uint32_t type);

/* A slot's address as an instruction holds it. */
typedef int32_t __attribute__((aligned(1), may_alias)) slot_operand;

struct slot_use {
	uint8_t *operand;
	uintptr_t slot;
};

/* Finds the next call or jump from `*code` on that goes through a slot between `low` and `high`.
 * The use of a slot for a function's mere address is not one. */
bool find_slot_use(uint8_t **code, const uint8_t *end, uintptr_t low, uintptr_t high,
		   struct slot_use *use);
/* Whether the code from `at` on does nothing with a scratch register but call where it points. */
bool register_is_spent_on_call(const uint8_t *at, const uint8_t *end, unsigned number);
uintptr_t slot_use_target(const uint8_t *operand);
/* What must stand at `operand` for it to lead to `slot`. False if that is too far. */
bool slot_use_encode(const uint8_t *operand, const void *slot, slot_operand *value);
