#include "daemon/collector/code/stack.h"

static struct stack *stacks;

struct stack *stack_of(struct place *const *places, size_t depth)
{
	size_t size = depth * sizeof *places;
	unsigned hash;
	struct stack *stack;
	HASH_VALUE(places, size, hash);
	HASH_FIND_BYHASHVALUE(hh, stacks, places, size, hash, stack);
	if (stack)
		return stack_hold(stack);
	stack = xcalloc(1, sizeof *stack + size);
	stack->references = 1;
	stack->depth = depth;
	for (size_t i = 0; i < depth; i++) {
		stack->places[i] = places[i];
		binary_hold(places[i]->binary);
	}
	HASH_ADD_KEYPTR_BYHASHVALUE(hh, stacks, stack->places, size, hash, stack);
	return stack;
}

struct stack *stack_of_marker(const char *name)
{
	struct place *marker = marker_place(name);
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
		binary_release(stack->places[i]->binary);
	free(stack);
}

const struct place *stack_labels(const struct stack *stack)
{
	const struct place *last = stack->places[stack->depth - 1];
	return last->binary->kind == BINARY_MARKER && last->names.count ? last : NULL;
}
