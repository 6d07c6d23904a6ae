/* The walker on made-up code and stacks. */
#include "common/memory.h"
#include "tests/unit/suite.h"
#include "unwind/recover.h"
#include "unwind/rule_table.h"

#include <stdlib.h>

enum { CODE = 0x400000, FUNCTION_SIZE = 0x100, STACK = 0x7000000, WORDS = 4096 };
enum { PLAIN, FRAMED, PLT, VFORK, BARE, ROOT, FUNCTIONS };

static const struct rule rules[FUNCTIONS] = {
	[PLAIN] = { RULE_OFFSET, DW_SP, 0, 0, 16, SLOT_UNCHANGED, SLOT_UNCHANGED },
	[FRAMED] = { RULE_OFFSET, DW_BP, 0, 0, 16, -16, SLOT_UNCHANGED },
	[PLT] = { RULE_PLT, DW_SP, 11, 0, 8, SLOT_UNCHANGED, SLOT_UNCHANGED },
	[VFORK] = { RULE_IN_REGISTER, DW_SP, DW_DI, 0, 0, SLOT_UNCHANGED, SLOT_UNCHANGED },
	[BARE] = { .kind = RULE_NO_TABLE },
	[ROOT] = { .kind = RULE_ROOT },
};

static uint8_t code[FUNCTIONS * FUNCTION_SIZE];
static uint64_t stack[WORDS];
static struct trace trace;

static uint64_t in(int function, int offset)
{
	return CODE + function * FUNCTION_SIZE + offset;
}

static uint64_t slot(int index)
{
	return STACK + index * sizeof *stack;
}

/* Puts a call to `callee` in `caller`, and returns its return address. */
static uint64_t call(int caller, int callee)
{
	uint64_t return_address = in(caller, 0x40 + 8 * callee);
	int32_t distance = (int32_t)(in(callee, 0) - return_address);
	code[return_address - CODE - 5] = 0xe8;
	memcpy(&code[return_address - CODE - 4], &distance, sizeof distance);
	return return_address;
}

static const struct rule *find_rule(struct walk_source *source, uint64_t address)
{
	(void)source;
	return address - CODE < sizeof code ? &rules[(address - CODE) / FUNCTION_SIZE]
					    : &rule_no_table;
}

static const struct rule *only_rule;

static const struct rule *find_only_rule(struct walk_source *source, uint64_t address)
{
	(void)source, (void)address;
	return only_rule;
}

static bool read_code(struct walk_source *source, uint64_t address, void *out, size_t size)
{
	(void)source;
	return address - CODE <= sizeof code - size && memcpy(out, &code[address - CODE], size);
}

static bool read_nothing(struct walk_source *source, uint64_t address, uint64_t *out)
{
	(void)source, (void)address, (void)out;
	return false;
}

static struct walk_source source = {
	find_rule, read_code, read_nothing, (const uint8_t *)stack, STACK, STACK + sizeof stack, 0,
	NULL,	   0
};

static struct registers stopped_at(uint64_t pc)
{
	struct registers registers;
	registers_from_blocked(&registers, STACK, pc, NULL);
	trace.depth = 0;
	return registers;
}

static void assert_trace(struct registers *registers, const int functions[4])
{
	ck_assert_int_eq(walk_stack(&source, registers, &trace), WALK_ROOT);
	for (uint32_t i = 0; i < MIN(trace_count(&trace), 4); i++)
		ck_assert_int_eq((trace_frame(&trace, i) - CODE) / FUNCTION_SIZE, functions[i]);
}

START_TEST(a_plt_stub_pushes_part_way)
{
	stack[0] = call(ROOT, PLT);
	struct registers registers = stopped_at(in(PLT, 16 + 10));
	assert_trace(&registers, (int[4]){ PLT, ROOT });
	stack[1] = stack[0];
	stack[0] = 3;
	registers = stopped_at(in(PLT, 16 + 11));
	assert_trace(&registers, (int[4]){ PLT, ROOT });
}
END_TEST

START_TEST(a_return_address_in_a_register)
{
	struct registers registers = stopped_at(in(VFORK, 8));
	register_set(&registers, DW_DI, call(ROOT, VFORK));
	assert_trace(&registers, (int[4]){ VFORK, ROOT });
}
END_TEST

START_TEST(a_cycle_ends_soon)
{
	struct rule saved_in_bx = rules[VFORK];
	saved_in_bx.extra = DW_BX;
	struct walk_source looping = source;
	looping.find_rule = find_only_rule;
	only_rule = _i ? &saved_in_bx : &(struct rule){ .kind = RULE_SIGNAL };
	greg_t *saved = ((ucontext_t *)stack)->uc_mcontext.gregs;
	saved[REG_RSP] = STACK;
	saved[REG_RIP] = CODE;
	struct registers registers = stopped_at(CODE);
	register_set(&registers, DW_BX, CODE);
	ck_assert_int_eq(walk_stack(&looping, &registers, &trace), WALK_LOST);
	ck_assert(trace.depth > 2 && trace.depth < 100);
}
END_TEST

START_TEST(a_frameless_leaf_does_not_skip_its_caller)
{
	stack[0] = call(FRAMED, BARE);
	stack[5] = call(ROOT, FRAMED);
	struct registers registers = stopped_at(in(BARE, 8));
	register_set(&registers, DW_BP, slot(4));
	assert_trace(&registers, (int[4]){ BARE, FRAMED, ROOT });
}
END_TEST

START_TEST(a_frame_pointer_must_lead_to_a_call)
{
	stack[21] = in(PLAIN, 0x20);
	struct registers registers = stopped_at(in(BARE, 8));
	register_set(&registers, DW_BP, slot(20));
	ck_assert_int_eq(walk_stack(&source, &registers, &trace), WALK_LOST);
	ck_assert_uint_eq(trace.depth, 1);
}
END_TEST

START_TEST(the_prologue_leads_past_a_stale_return_address)
{
	memcpy(&code[in(FRAMED, 0) - CODE],
	       (uint8_t[]){ 0x55, 0x48, 0x89, 0xe5, 0x53, 0x48, 0x83, 0xec, 0x28 }, 9);
	stack[2] = call(ROOT, FRAMED);
	stack[7] = call(PLAIN, FRAMED);
	stack[9] = call(ROOT, PLAIN);
	struct registers registers = stopped_at(in(FRAMED, 0x30));
	ck_assert_int_eq(walk_stack(&source, &registers, &trace), WALK_NEEDS_REGISTER);
	ck_assert(recover_register(&source, &registers, in(FRAMED, 0)));
	assert_trace(&registers, (int[4]){ FRAMED, PLAIN, ROOT });
}
END_TEST

START_TEST(deep_stacks_keep_both_ends_in_order)
{
	trace.depth = 0;
	for (uint64_t i = 0; i < 5000; i++)
		trace_push(&trace, i);
	ck_assert_uint_eq(trace_omitted(&trace), 5000 - TRACE_CAPACITY);
	for (uint32_t i = 0; i < TRACE_CAPACITY; i++)
		ck_assert_uint_eq(trace_frame(&trace, i),
				  i < TRACE_INNER ? i : 5000 - TRACE_CAPACITY + i);
}
END_TEST

START_TEST(every_walk_of_a_random_stack_ends)
{
	unsigned seed = _i;
	for (size_t i = 0; i < sizeof code; i++)
		code[i] = rand_r(&seed) % 4 ? rand_r(&seed) : 0xe8;
	for (size_t i = 0; i < WORDS; i++)
		stack[i] = rand_r(&seed) % 2
				   ? slot(rand_r(&seed) % (WORDS + 2))
				   : in(rand_r(&seed) % ROOT, rand_r(&seed) % FUNCTION_SIZE);
	for (int offset = 0; offset < (int)sizeof code; offset++) {
		struct registers registers = stopped_at(CODE + offset);
		if (walk_stack(&source, &registers, &trace) == WALK_NEEDS_REGISTER &&
		    recover_register(&source, &registers, CODE))
			walk_stack(&source, &registers, &trace);
		if (trace.depth > WORDS)
			ck_abort_msg("%lu frames in %d words", trace.depth, WORDS);
	}
}
END_TEST

START_TEST(the_rule_table_keeps_modules_apart_until_it_is_full)
{
	struct rule_table table = { xcalloc(1, RULE_TABLE_SIZE), RULE_TABLE_SIZE, 0 };
	struct {
		uint16_t counts[2];
		struct rule_row rows[2];
		struct rule rules[2];
	} page = { { 2, 2 }, { { 0, 0 }, { 100, 1 } }, { rules[ROOT], rules[PLAIN] } };
	for (int i = 0; i < 2 * RULE_TABLE_SLOTS; i++) {
		page.rules[1].offset = i;
		rule_table_add(&table, scramble(1), (uint64_t)i * RULE_PAGE_BYTES,
			       (const void *)&page);
	}
	for (int i = 0; i < 2 * RULE_TABLE_SLOTS; i++) {
		const struct rule *rule =
			rule_table_find(&table, scramble(1), (uint64_t)i * RULE_PAGE_BYTES + 100);
		if (rule ? rule->offset != i : i < RULE_TABLE_SLOTS / 3)
			ck_abort_msg("page %d is wrong or missing", i);
	}
	ck_assert_int_eq(rule_table_find(&table, scramble(1), 99)->kind, RULE_ROOT);
	ck_assert_ptr_null(rule_table_find(&table, scramble(2), 99));
	free(table.memory);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_plt_stub_pushes_part_way);
	tcase_add_test(tests, a_return_address_in_a_register);
	tcase_add_loop_test(tests, a_cycle_ends_soon, 0, 2);
	tcase_add_test(tests, a_frameless_leaf_does_not_skip_its_caller);
	tcase_add_test(tests, a_frame_pointer_must_lead_to_a_call);
	tcase_add_test(tests, the_prologue_leads_past_a_stale_return_address);
	tcase_add_test(tests, deep_stacks_keep_both_ends_in_order);
	tcase_add_loop_test(tests, every_walk_of_a_random_stack_ends, 0, 5);
	tcase_add_test(tests, the_rule_table_keeps_modules_apart_until_it_is_full);
}
