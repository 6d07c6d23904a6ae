/* The walker and its guesses, on arbitrary registers, rules, code and stack. */
#include "tests/fuzz/fuzz.h"
#include "unwind/recover.h"

enum { CODE = 0x400000, STACK = 0x7000000, RULES = 8, FUNCTION_SIZE = 32, RECOVERIES = 8 };

struct world {
	struct walk_source source;
	struct rule rules[RULES];
	uint8_t code[RULES * FUNCTION_SIZE];
};

static const struct rule *find_rule(struct walk_source *source, uint64_t address)
{
	struct world *world = (struct world *)source;
	return address - CODE < sizeof world->code ? &world->rules[(address - CODE) / FUNCTION_SIZE]
						   : &rule_no_table;
}

static bool read_code(struct walk_source *source, uint64_t address, void *out, size_t size)
{
	struct world *world = (struct world *)source;
	return size <= sizeof world->code && address - CODE <= sizeof world->code - size &&
	       memcpy(out, &world->code[address - CODE], size);
}

static bool read_nothing(struct walk_source *source, uint64_t address, uint64_t *out)
{
	(void)source, (void)address, (void)out;
	return false;
}

/* Most words of a real stack point into the code or the stack, which chance would seldom do. */
static uint64_t take_word(struct bytes *input)
{
	uint64_t kind = take_number(input, 1) % 4, place = take_number(input, 1);
	return kind == 0   ? CODE + place
	       : kind == 1 ? STACK + place * sizeof(uint64_t)
	       : kind == 2 ? place
			   : take_number(input, 8);
}

void fuzz(struct bytes input)
{
	struct world world;
	take_bytes(&input, world.rules, sizeof world.rules);
	take_bytes(&input, world.code, sizeof world.code);
	/* As much as the rule cache promises. */
	for (struct rule *rule = world.rules; rule < world.rules + RULES; rule++) {
		rule->kind %= RULE_UNSUPPORTED + 1;
		rule->base %= REGISTER_COUNT;
	}
	struct registers registers = { .interrupted = true };
	registers.known = take_number(&input, 2) | 1u << DW_SP;
	registers.pc = take_word(&input);
	for (size_t i = 0; i < REGISTER_COUNT; i++)
		registers.value[i] = take_word(&input);

	size_t words = input.size / 2;
	AUTO_FREE uint64_t *stack = xcalloc(words, sizeof *stack);
	for (size_t i = 0; i < words; i++)
		stack[i] = take_word(&input);
	world.source = (struct walk_source){ .find_rule = find_rule,
					     .read_code = read_code,
					     .read_word = read_nothing,
					     .window = (const uint8_t *)stack,
					     .low = STACK,
					     .high = STACK + words * sizeof *stack };

	static struct trace trace;
	trace.depth = 0;
	for (int i = 0; i < RECOVERIES; i++)
		if (walk_stack(&world.source, &registers, &trace) != WALK_NEEDS_REGISTER ||
		    !recover_register(&world.source, &registers,
				      i % 2 ? 0 : align_down(registers.pc, FUNCTION_SIZE)))
			break;
}
