#include "daemon/collector/code/stack.h"

static struct stack *stacks;

struct stack *stack_of(struct frame *const *frames, size_t depth)
{
	size_t size = depth * sizeof *frames;
	unsigned hash;
	struct stack *stack;
	HASH_VALUE(frames, size, hash);
	HASH_FIND_BYHASHVALUE(hh, stacks, frames, size, hash, stack);
	if (stack)
		return stack_hold(stack);
	stack = xcalloc(1, sizeof *stack + size);
	stack->references = 1;
	stack->depth = depth;
	for (size_t i = 0; i < depth; i++) {
		stack->frames[i] = frames[i];
		binary_hold(frames[i]->binary);
	}
	HASH_ADD_KEYPTR_BYHASHVALUE(hh, stacks, stack->frames, size, hash, stack);
	return stack;
}

struct stack *stack_of_marker(const char *name)
{
	struct frame *marker = marker_frame(name);
	return stack_of(&marker, 1);
}

struct stack *stack_hold(struct stack *stack)
{
	if (stack)
		stack->references++;
	return stack;
}

void stack_release(struct stack *stack)
{
	if (!stack || --stack->references > 0)
		return;
	HASH_DEL(stacks, stack);
	for (size_t i = 0; i < stack->depth; i++)
		binary_release(stack->frames[i]->binary);
	free(stack);
}
