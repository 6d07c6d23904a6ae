/* sampler/heap/wrappers.h: a wrapper for each function that allocates or frees. */
#pragma once
#include <stdint.h>

struct detour {
	const char *name;
	enum detour_kind {
		DETOUR_MAPS,
		DETOUR_ALLOCATES,
		/* libc's and libstdc++'s call malloc or free in their turn. Other allocators' do
		   not. */
		DETOUR_IF_ALLOCATORS_OWN,
	} kind;
	void (*wrapper)(void);
	uintptr_t *next; /* What it calls; 0 while it is not in use. */
};

extern const struct detour detours[]; /* The last has no name. */
