#include "unwind/recover.h"

#include "unwind/guess.h"

enum {
	WORD = sizeof(uint64_t),
	MAX_SEARCH_BYTES = 128 * 1024,
	MAX_TRIAL_WALKS = 64,
	PROLOGUE_BYTES = 96
};

/* Advances over the x86-64 instruction that starts with `bytes`, if that is what comes next. */
static bool take(const uint8_t **code, const char *bytes, size_t length)
{
	if (memcmp(*code, bytes, strlen(bytes)) != 0)
		return false;
	*code += length;
	return true;
}

/* `mov` between 64- or 32-bit registers, which compilers schedule among the pushes. */
static bool take_register_move(const uint8_t **code)
{
	const uint8_t *at = *code + ((**code & 0xf0) == 0x40);
	if (at[0] != 0x89 || at[1] >> 6 != 3)
		return false;
	*code = at + 2;
	return true;
}

/* How far SP is below BP once the prologue has run, as far as it can be read. The frame is at
 * least this large; `alloca` or pushed arguments make it larger. -1 if there is no such prologue.
 */
static int64_t fixed_frame_size(struct walk_source *source, uint64_t function, uint64_t pc)
{
	uint8_t bytes[PROLOGUE_BYTES + WORD] = { 0 };
	size_t size = pc - function < PROLOGUE_BYTES ? pc - function : PROLOGUE_BYTES;
	if (!function || !source->read_code(source, function, bytes, size))
		return -1;
	const uint8_t *code = memmem(bytes, size, "\x48\x89\xe5", 3); /* mov %rsp,%rbp */
	if (!code)
		return -1;
	int64_t frame = 0;
	while (code < bytes + size) {
		int32_t wide;
		if (take(&code, "\x53", 1) ||
		    (code[0] == 0x41 && (code[1] & 0xf8) == 0x50 && take(&code, "\x41", 2))) {
			frame += WORD;			     /* push */
		} else if (take(&code, "\x48\x83\xec", 4)) { /* sub $imm8,%rsp */
			frame += code[-1] & 0x7f;
		} else if (take(&code, "\x48\x83\xc4\x80", 4)) { /* add $-128,%rsp */
			frame += 128;
		} else if (take(&code, "\x48\x81\xec", 7)) { /* sub $imm32,%rsp */
			memcpy(&wide, code - sizeof wide, sizeof wide);
			frame += wide > 0 ? wide : 0;
		} else if (!take_register_move(&code)) {
			break;
		}
	}
	return frame;
}

/* A call that names another function still leads here if that is a PLT stub or ends in a jump,
 * so such a call is only the weaker evidence. */
enum evidence { NO_EVIDENCE, CALLS_ELSEWHERE, MAY_CALL_HERE };

static enum evidence judge_slot(struct walk_source *source, uint64_t slot, uint64_t function)
{
	uint64_t return_address, target;
	if (!walk_read(source, slot, &return_address))
		return NO_EVIDENCE;
	uint8_t code[8];
	switch (call_before(source, return_address, &target)) {
	case CALL_INDIRECT:
		return MAY_CALL_HERE;
	case CALL_DIRECT:
		if (target == function || !function)
			return MAY_CALL_HERE;
		return source->read_code(source, target, code, sizeof code) &&
				       memmem(code, sizeof code, "\xff\x25", 2)
			       ? MAY_CALL_HERE
			       : CALLS_ELSEWHERE;
	case CALL_NONE: {
		const struct rule *rule = source->find_rule(source, return_address - 1);
		return rule && rule->kind == RULE_SIGNAL ? MAY_CALL_HERE : NO_EVIDENCE;
	}
	default:
		return NO_EVIDENCE;
	}
}

/* Too costly to ask of every slot: the code has to be read from the process. */
static bool returns_to_generated_code(struct walk_source *source, uint64_t slot)
{
	uint64_t return_address, target, words[2] = { 0, 0 };
	if (!walk_read(source, slot, &return_address) ||
	    call_before(source, return_address, &target) != CALL_OUTSIDE_MODULES)
		return false;
	uint64_t start = return_address - LONGEST_CALL, aligned = start - start % WORD;
	walk_read(source, aligned, &words[0]); /* Either word may lie outside the mapping. */
	walk_read(source, aligned + WORD, &words[1]);
	return decode_call((const uint8_t *)words + start % WORD, return_address, &target) !=
	       CALL_NONE;
}

struct search {
	struct walk_source *source;
	struct registers *registers;
	uint64_t function;
	unsigned missing;
	int64_t slot_offset; /* From the missing register to the return address. */
	int trials_left;
};

static struct registers assume_slot(const struct search *search, uint64_t slot)
{
	struct registers assumed = *search->registers;
	register_set(&assumed, search->missing, slot - search->slot_offset);
	return assumed;
}

static bool leads_to_root(struct search *search, uint64_t slot)
{
	struct registers assumed = assume_slot(search, slot);
	struct trace trace;
	trace.depth = 0;
	search->trials_left--;
	enum walk_end end = walk_stack(search->source, &assumed, &trace);
	/* A zero that ends a walk is a root only to those who are sure of their way there. */
	return (end == WALK_ROOT && assumed.pc != 0) ||
	       (end == WALK_NEEDS_REGISTER && search->missing != DW_BP);
}

static uint64_t search_stack(struct search *search, uint64_t first, enum evidence wanted)
{
	uint64_t word;
	for (uint64_t slot = first; slot - first < MAX_SEARCH_BYTES && search->trials_left > 0 &&
				    walk_read(search->source, slot, &word);
	     slot += WORD)
		if (judge_slot(search->source, slot, search->function) == wanted &&
		    leads_to_root(search, slot))
			return slot;
	return 0;
}

bool recover_register(struct walk_source *source, struct registers *registers, uint64_t function)
{
	const struct rule *rule = source->find_rule(source, frame_address(registers));
	struct search search = { source, registers, function, DW_BP, WORD, MAX_TRIAL_WALKS };
	if (rule->flags & RULE_INFERRED && (rule->kind != RULE_OFFSET || rule->base != DW_BP))
		rule = &rule_no_table;
	if (rule->kind == RULE_OFFSET) {
		search.missing = rule->base;
		search.slot_offset = (int64_t)rule->offset - WORD;
	} else if (rule->kind != RULE_NO_TABLE && !(rule->flags & RULE_BP_FROM_BP)) {
		/* A realigned frame, in contrast, copies its return address above BP. */
		return false;
	}

	int64_t frame =
		search.missing == DW_BP ? fixed_frame_size(source, function, registers->pc) : -1;
	uint64_t first = registers->value[DW_SP] + (frame < 0 ? 0 : frame) + search.slot_offset;
	enum evidence at_first = judge_slot(source, first, function);
	if (at_first == NO_EVIDENCE && returns_to_generated_code(source, first))
		at_first = MAY_CALL_HERE;
	/* Where the prologue points at a return address that fits, no root is needed as proof: a
	 * coroutine has none. */
	bool fits = frame >= 0 && at_first == MAY_CALL_HERE;
	uint64_t slot = at_first != NO_EVIDENCE && leads_to_root(&search, first) ? first : 0;
	if (!slot)
		slot = search_stack(&search, first, MAY_CALL_HERE);
	if (!slot && fits)
		slot = first;
	if (!slot)
		slot = search_stack(&search, first, CALLS_ELSEWHERE);
	if (slot)
		*registers = assume_slot(&search, slot);
	return slot != 0;
}
