/* analysis/stacks.h: whole stacks, without start-up frames.
 *
 * Stacks are told apart by the user's lines, by the functions of other code, by their thread's name
 * and by its state. The lines within strcmp would split one finding into dozens. */
#pragma once
#include "analysis/ranking.h"

struct whole_stack {
	struct row amounts;
	const char *thread, *state;
	const uint32_t *frames; /* Leaf first; indexes into `frames` below. */
	uint32_t depth;
	double reach; /* Its weight and that of all before it. */
};

struct stacks {
	ARRAY(struct whole_stack) list; /* Heaviest first. */
	ARRAY(struct row) frames;	/* Without amounts. */
	struct key_set *keys;		/* Private. */
};

struct stacks stacks_compute(const struct profile *profile, const struct metric *metric);
/* The stack at `point`, from 0 to 1, of all their weights laid end to end. There must be one. */
const struct whole_stack *stacks_at(const struct stacks *stacks, double point);
void stacks_free(struct stacks *stacks);
