/* daemon/collector/code/stack.h: whole stacks, each kept once however many samples have it. */
#pragma once
#include "daemon/collector/code/binary.h"

struct stack {
	size_t references, depth;
	UT_hash_handle hh;
	struct frame *frames[]; /* Leaf first. */
};

/* Each returns a reference. Equal stacks are the same pointer. */
struct stack *stack_of(struct frame *const *frames, size_t depth);
struct stack *stack_of_marker(const char *name);
struct stack *stack_hold(struct stack *stack); /* Accepts NULL, as does the next. */
void stack_release(struct stack *stack);

/* Makes `*slot` a reference to `stack`, which may be NULL, in place of what it held. */
static inline void stack_assign(struct stack **slot, struct stack *stack)
{
	stack_hold(stack);
	stack_release(*slot);
	*slot = stack;
}

static inline void stack_clear(struct stack **slot)
{
	stack_assign(slot, NULL);
}

#define AUTO_STACK __attribute__((cleanup(stack_clear)))
