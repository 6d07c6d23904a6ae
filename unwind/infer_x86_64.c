/* At a `ret` the return address is on top. From there rules spread backwards, each instruction
 * undoing its effect, so no function's start need be known. What never returns is reached
 * forwards. The surest kinds of evidence go first, and a rule is never changed. */
#include "unwind/infer.h"

#include "common/memory.h"
#include "unwind/instruction.h"
#include "unwind/registers.h"

#include <stdlib.h>

enum {
	WORD = sizeof(uint64_t),
	LOOK_BACK = 8 * 1024,
	LOOK_AHEAD = 32 * 1024,
	MOST_PASSES = 16,
	LARGEST_FRAME = 1 << 24,
};

struct step {
	struct instruction does;
	uint32_t offset;
	struct step *target; /* Of a call, branch or jump, if that is among those decoded. */
	struct rule rule;    /* Before it. */
};

struct stretch {
	struct code_span untabled;
	uint64_t start;
	ARRAY(struct step) steps;
};

static const struct rule none = { .kind = RULE_NO_TABLE };
static const struct rule on_top = { RULE_OFFSET, DW_SP,		 0,	   RULE_INFERRED,
				    WORD,	 SLOT_UNCHANGED, SLOT_LOST };

static bool is_on_top(struct rule rule)
{
	return rule.kind == RULE_OFFSET && rule.base == DW_SP && rule.offset == WORD;
}

static int16_t slot_at(int64_t offset)
{
	return (int16_t)(offset > SLOT_LOST && offset < 0 ? offset : SLOT_LOST);
}

static struct rule moved(struct rule rule, uint8_t base, int64_t amount)
{
	int64_t offset = rule.offset + amount;
	if (base == NO_REGISTER || llabs(offset) > LARGEST_FRAME ||
	    (base == DW_SP && offset < (rule.kind == RULE_OFFSET ? WORD : -RED_ZONE)))
		return none;
	rule.base = base;
	rule.offset = (int32_t)offset;
	return rule;
}

static struct rule before_load(struct rule rule, uint8_t to, uint8_t from, int32_t amount)
{
	if (to == DW_BP && rule.bp_slot == SLOT_UNCHANGED)
		rule.bp_slot = slot_at(rule.kind == RULE_OFFSET && from == rule.base
					       ? (int64_t)amount - rule.offset
					       : 0);
	if (to != rule.base)
		return rule;
	if (rule.kind != RULE_OFFSET || rule.offset < 0 || rule.offset > UINT8_MAX)
		return none;
	return moved((struct rule){ RULE_LOAD, 0, rule.offset, rule.flags, 0, rule.bp_slot,
				    rule.bx_slot },
		     from, amount);
}

static struct rule before_store(struct rule rule, uint8_t to, uint8_t from, int32_t amount)
{
	if (to != rule.base)
		return rule;
	if (rule.kind == RULE_OFFSET && from == DW_BP &&
	    rule.bp_slot == (int64_t)amount - rule.offset)
		rule.bp_slot = SLOT_UNCHANGED;
	if (rule.kind != RULE_LOAD || rule.offset != amount)
		return rule;
	return moved((struct rule){ RULE_OFFSET, 0, 0, rule.flags, 0, rule.bp_slot, rule.bx_slot },
		     from, rule.extra);
}

static struct rule before_assignment(struct rule rule, uint8_t to, uint8_t from, int32_t amount)
{
	if (to == DW_BP && rule.bp_slot == SLOT_UNCHANGED)
		rule.bp_slot = SLOT_LOST;
	return rule.kind && to == rule.base ? moved(rule, from, amount) : rule;
}

static struct rule before_pop(struct rule rule, uint8_t to)
{
	return before_load(to == DW_SP ? rule : before_assignment(rule, DW_SP, DW_SP, WORD), to,
			   DW_SP, 0);
}

static struct rule rule_before(struct instruction does, struct rule after)
{
	switch (after.kind ? does.effect : EFFECT_NONE) {
	case EFFECT_PUSH:
		return before_assignment(before_store(after, DW_SP, does.from, 0), DW_SP, DW_SP,
					 -WORD);
	case EFFECT_POP:
		return before_pop(after, does.to);
	case EFFECT_LEAVE:
		return before_assignment(before_pop(after, DW_BP), DW_SP, DW_BP, 0);
	case EFFECT_ASSIGN:
	case EFFECT_CLOBBER:
		return before_assignment(after, does.to, does.from, does.amount);
	case EFFECT_LOAD:
		return before_load(after, does.to, does.from, does.amount);
	case EFFECT_STORE:
		return before_store(after, does.to, does.from, does.amount);
	case EFFECT_CALL: /* Such a call never returns, and another function follows it. */
		return is_on_top(after) ? none : after;
	default:
		return after;
	}
}

static struct rule rule_after(struct instruction does, struct rule before)
{
	bool is_on_sp = before.base == DW_SP, is_plain = before.kind == RULE_OFFSET && is_on_sp;
	bool writes = does.effect == EFFECT_POP || does.effect == EFFECT_ASSIGN ||
		      does.effect == EFFECT_LOAD || does.effect == EFFECT_CLOBBER;
	if (does.effect == EFFECT_PUSH && is_plain && does.from == DW_BP &&
	    before.bp_slot == SLOT_UNCHANGED)
		before.bp_slot = slot_at(-(int64_t)before.offset - WORD);
	if (writes && does.to == DW_BP && before.bp_slot == SLOT_UNCHANGED)
		before.bp_slot = SLOT_LOST;
	if (does.effect == EFFECT_ASSIGN && does.from == before.base &&
	    (does.to == before.base ||
	     (does.to == DW_BP && is_plain && !does.amount && before.offset == 2 * WORD)))
		return moved(before, does.to, -(int64_t)does.amount);
	if ((writes && does.to == before.base) || does.effect == EFFECT_LEAVE ||
	    (!is_on_sp && before.base != DW_BP))
		return none;
	if (is_on_sp && (does.effect == EFFECT_PUSH || does.effect == EFFECT_POP))
		return moved(before, DW_SP, does.effect == EFFECT_PUSH ? WORD : -WORD);
	return before;
}

static struct step *next_of(const struct stretch *stretch, struct step *step)
{
	return step->does.effect < EFFECT_JUMP &&
			       step + 1 < stretch->steps.items + stretch->steps.count
		       ? step + 1
		       : NULL;
}

/* Which calls are taken to return. One that does not is often the last thing in its function. */
enum trust { NO_CALLS, INNER_CALLS, ALL_CALLS };

static struct step *trusted_next_of(const struct stretch *stretch, struct step *step,
				    enum trust trust)
{
	enum { FUNCTION_ALIGNMENT = 16 };
	struct step *next = next_of(stretch, step);
	if (!next || step->does.effect != EFFECT_CALL || trust == ALL_CALLS)
		return next;
	return trust == INNER_CALLS && next->does.effect != EFFECT_PADDING &&
			       (stretch->start + next->offset) % FUNCTION_ALIGNMENT
		       ? next
		       : NULL;
}

static struct step *goal_of(struct step *step)
{
	return step->does.effect == EFFECT_CALL ? NULL : step->target;
}

/* True if the step had none, and now has. */
static bool offer(struct step *step, struct rule rule)
{
	if (!step || step->rule.kind || !rule.kind)
		return false;
	step->rule = rule;
	return true;
}

static void spread_backwards(struct stretch *stretch, enum trust trust)
{
	bool has_changed = true;
	for (int pass = 0; pass < MOST_PASSES && has_changed; pass++) {
		has_changed = false;
		for (struct step *step = stretch->steps.items + stretch->steps.count;
		     step-- > stretch->steps.items;) {
			const struct step *next = trusted_next_of(stretch, step, trust),
					  *goal = goal_of(step);
			if (!step->rule.kind && next)
				has_changed |= offer(step, rule_before(step->does, next->rule));
			has_changed |= goal && offer(step, goal->rule);
		}
	}
}

static void spread_forwards(struct stretch *stretch, enum trust trust)
{
	bool has_changed = true;
	for (int pass = 0; pass < MOST_PASSES && has_changed; pass++) {
		has_changed = false;
		ARRAY_FOREACH(step, stretch->steps) {
			if (!step->rule.kind)
				continue;
			has_changed |= offer(trusted_next_of(stretch, step, trust),
					     rule_after(step->does, step->rule));
			has_changed |= offer(goal_of(step), step->rule);
		}
	}
}

static uint64_t target_of(const struct stretch *stretch, const struct step *step)
{
	return stretch->start + step->offset + step->does.length + step->does.amount;
}

static bool leaves_for_good(const struct stretch *stretch, const struct step *step)
{
	uint64_t target = target_of(stretch, step);
	return step->does.effect == EFFECT_JUMP_TO_IMPORT ||
	       (step->does.effect == EFFECT_JUMP &&
		(target < stretch->untabled.start || target >= stretch->untabled.end));
}

/* Some runtimes move the return address about once they have taken their frame down. */
static bool takes_frame_down(const struct stretch *stretch, struct step *step)
{
	const struct step *next = next_of(stretch, step);
	return step->does.effect == EFFECT_LEAVE ||
	       (step->does.effect == EFFECT_ASSIGN && step->does.to == DW_SP &&
		step->does.from == DW_BP && !step->does.amount && next &&
		next->does.effect == EFFECT_POP && next->does.to == DW_BP);
}

static void spread(struct stretch *stretch, enum trust most)
{
	for (enum trust trust = NO_CALLS; trust <= most; trust++) {
		spread_backwards(stretch, trust);
		spread_forwards(stretch, trust);
	}
}

static void find_rules(struct stretch *stretch)
{
	ARRAY_FOREACH(step, stretch->steps)
		if (step->does.effect == EFFECT_RETURN)
			offer(step, on_top);
	spread_backwards(stretch, NO_CALLS);
	ARRAY_FOREACH(step, stretch->steps) {
		if (takes_frame_down(stretch, step))
			offer(step,
			      rule_before((struct instruction){ .effect = EFFECT_LEAVE }, on_top));
		if (step->does.effect == EFFECT_CALL && step->does.amount)
			offer(step->target, on_top);
	}
	spread(stretch, INNER_CALLS);
	ARRAY_FOREACH(step, stretch->steps)
		if (leaves_for_good(stretch, step))
			offer(step, on_top);
	spread_backwards(stretch, INNER_CALLS);
	spread_backwards(stretch, ALL_CALLS);
	spread(stretch, ALL_CALLS);
	ARRAY_FOREACH(step, stretch->steps)
		if (step->does.effect == EFFECT_JUMP_ANYWHERE)
			offer(step, on_top);
	spread_backwards(stretch, ALL_CALLS);
}

static int compare_offset(const void *key, const void *element)
{
	uint64_t offset = *(const uint64_t *)key, found = ((const struct step *)element)->offset;
	return (offset > found) - (offset < found);
}

/* If it begins inside an instruction, it falls into step after a few. */
static void decode(struct stretch *stretch, struct elf_image *file, size_t size)
{
	uint8_t *code = xcalloc(size + INSTRUCTION_ROOM, 1);
	for (uint32_t at = elf_image_read(file, stretch->start, code, size) ? 0 : size;
	     at < size;) {
		ARRAY_PUSH(stretch->steps,
			   (struct step){ instruction_decode(code + at), at, NULL, none });
		at += stretch->steps.items[stretch->steps.count - 1].does.length;
	}
	free(code);
	ARRAY_FOREACH(step, stretch->steps) {
		uint64_t offset = target_of(stretch, step) - stretch->start;
		if (step->does.effect >= EFFECT_CALL && step->does.effect <= EFFECT_JUMP)
			step->target = bsearch(&offset, stretch->steps.items, stretch->steps.count,
					       sizeof *step, compare_offset);
	}
}

void infer_rules(struct elf_image *file, struct code_span untabled, struct code_span wanted,
		 row_receiver *receive, void *context)
{
	struct stretch stretch = { untabled,
				   wanted.start - MIN(wanted.start - untabled.start, LOOK_BACK),
				   { 0 } };
	decode(&stretch, file,
	       wanted.end + MIN(untabled.end - wanted.end, LOOK_AHEAD) - stretch.start);
	if (stretch.steps.count)
		find_rules(&stretch);
	ARRAY_FOREACH(step, stretch.steps) {
		uint64_t start = stretch.start + step->offset,
			 end = MIN(start + step->does.length, wanted.end);
		if (step->rule.kind && end > MAX(start, wanted.start))
			receive(context, MAX(start, wanted.start), end, &step->rule);
	}
	free(stretch.steps.items);
}
