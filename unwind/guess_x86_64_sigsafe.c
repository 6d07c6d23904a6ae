#include "unwind/guess.h"

#include "common/numbers.h"

enum {
	WORD = sizeof(uint64_t),
	MAX_FRAME_BYTES = 1 << 20,
	MAX_FUNCTION_BYTES = 4096, /* Hand-written and start-up code is short... */
	MAX_PUSHES = 8,		   /* ...and keeps little on the stack. */
	PROLOGUE_BYTES = 32,
	OP_PUSH_BP = 0x55,
	OP_RET = 0xc3,
	OP_CALL = 0xe8,
	OP_INDIRECT = 0xff,
};

static const uint8_t frame_set_up[] = { OP_PUSH_BP, 0x48, 0x89,
					0xe5 }; /* push %rbp; mov %rsp,%rbp */

/* The length of `call *operand` that starts at `code`, or 0 if something else starts there. */
static size_t indirect_call_length(const uint8_t *code)
{
	unsigned mode = code[1] >> 6, operation = code[1] >> 3 & 7, operand = code[1] & 7;
	if (code[0] != OP_INDIRECT || operation != 2)
		return 0;
	if (mode == 3)
		return 2;
	bool has_index = operand == 4;
	bool absolute = mode == 0 && (has_index ? code[2] & 7 : operand) == 5;
	return 2 + has_index + (mode == 1 ? 1 : mode == 2 || absolute ? 4 : 0);
}

enum call_kind decode_call(const uint8_t before[LONGEST_CALL], uint64_t return_address,
			   uint64_t *target)
{
	enum { DIRECT = 5 };
	uint8_t code[LONGEST_CALL + 1] = { 0 };
	memcpy(code, before, LONGEST_CALL);
	if (code[LONGEST_CALL - DIRECT] == OP_CALL) {
		int32_t distance;
		memcpy(&distance, code + LONGEST_CALL - sizeof distance, sizeof distance);
		*target = return_address + distance;
		return CALL_DIRECT;
	}
	for (size_t length = 2; length <= LONGEST_CALL; length++)
		if (indirect_call_length(code + LONGEST_CALL - length) == length)
			return CALL_INDIRECT;
	return CALL_NONE;
}

enum call_kind call_before(struct walk_source *source, uint64_t return_address, uint64_t *target)
{
	uint8_t code[LONGEST_CALL];
	return source->read_code(source, return_address - LONGEST_CALL, code, LONGEST_CALL)
		       ? decode_call(code, return_address, target)
		       : CALL_OUTSIDE_MODULES;
}

/* Whether the word at `slot` returns from a call to the short function that holds `pc`. */
static bool returns_from(struct walk_source *source, uint64_t slot, uint64_t pc,
			 uint64_t *return_address, uint64_t *function)
{
	return walk_read(source, slot, return_address) &&
	       call_before(source, *return_address, function) == CALL_DIRECT &&
	       pc - *function < MAX_FUNCTION_BYTES;
}

static bool has_set_up_frame(struct walk_source *source, uint64_t function, uint64_t pc)
{
	uint8_t code[PROLOGUE_BYTES];
	size_t size = MIN(pc - function, sizeof code);
	if (!source->read_code(source, function, code, size))
		return false;
	for (size_t at = 0; at + sizeof frame_set_up <= size; at++)
		if (memcmp(code + at, frame_set_up, sizeof frame_set_up) == 0)
			return true;
	return false;
}

/* In a leaf that has no frame, or none at this instruction, BP is still the caller's, and
 * following it would skip that caller. */
static bool leave_frameless_leaf(struct walk_source *source, struct registers *registers)
{
	uint64_t slot = registers->value[DW_SP], pc = registers->pc, return_address, function;
	uint8_t code[sizeof frame_set_up];
	if (!source->read_code(source, pc - 1, code, sizeof code))
		return false;
	bool just_pushed = memcmp(code, frame_set_up, sizeof code) == 0;
	if (just_pushed || code[1] == OP_RET ||
	    memcmp(code + 1, frame_set_up, sizeof code - 1) == 0) {
		slot += just_pushed ? WORD : 0;
		if (!walk_read(source, slot, &return_address) ||
		    call_before(source, return_address, &function) < CALL_INDIRECT)
			return false;
	} else if (!returns_from(source, slot, pc, &return_address, &function) ||
		   has_set_up_frame(source, function, pc)) {
		return false;
	}
	return_to(registers, return_address, slot + WORD);
	return true;
}

static bool could_be_generated_code(const struct walk_source *source, uint64_t address)
{
	bool on_stack = address >= source->low && address < source->high;
	return address >= 1 << 16 && address < UINT64_C(1) << 47 && !on_stack;
}

bool is_return_address(struct walk_source *source, uint64_t address)
{
	uint64_t target;
	enum call_kind call = call_before(source, address, &target);
	if (call != CALL_NONE)
		return call != CALL_OUTSIDE_MODULES || could_be_generated_code(source, address);
	const struct rule *rule = source->find_rule(source, address - 1);
	return !rule || rule->kind == RULE_SIGNAL ||
	       rule->kind == RULE_ROOT; /* Neither makes a call. */
}

/* Generated code is taken to keep frame pointers. In a module, a function that does not would lose
 * its caller. */
static enum guess follow_frame_pointer(struct walk_source *source, struct registers *registers)
{
	uint64_t bp = registers->value[DW_BP], pc = registers->pc, saved_bp, return_address,
		 function;
	if (!register_known(registers, DW_BP) || bp % WORD ||
	    bp - registers->value[DW_SP] > MAX_FRAME_BYTES || !walk_read(source, bp, &saved_bp) ||
	    !walk_read(source, bp + WORD, &return_address) || saved_bp == bp ||
	    !is_return_address(source, return_address))
		return GUESS_FAILED;
	bool is_proven = !source->read_code(source, pc, &(uint8_t){ 0 }, 1) ||
			 (returns_from(source, bp + WORD, pc, &return_address, &function) &&
			  has_set_up_frame(source, function, pc));
	registers->known = 0;
	register_set(registers, DW_BP, saved_bp);
	return_to(registers, return_address, bp + 2 * WORD);
	return is_proven ? GUESS_PROVEN : GUESS_MAY_SKIP;
}

static bool skip_pushes(struct walk_source *source, struct registers *registers)
{
	uint64_t slot = registers->value[DW_SP], return_address, function;
	for (int pushes = 0; pushes <= MAX_PUSHES; pushes++, slot += WORD) {
		if (returns_from(source, slot, registers->pc, &return_address, &function) &&
		    !has_set_up_frame(source, function, registers->pc)) {
			registers->known = 0; /* They may be among what was pushed. */
			return_to(registers, return_address, slot + WORD);
			return true;
		}
	}
	return false;
}

enum guess guess_caller(struct walk_source *source, struct registers *registers)
{
	if (registers->interrupted && leave_frameless_leaf(source, registers))
		return GUESS_PROVEN;
	return follow_frame_pointer(source, registers)
		       ?: skip_pushes(source, registers) ? GUESS_PROVEN
							 : GUESS_FAILED;
}
