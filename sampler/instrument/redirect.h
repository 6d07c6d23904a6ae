/* sampler/instrument/redirect.h: making a module's calls through some of its slots go elsewhere.
 * The calling instructions are changed in memory, to use slots of ours that lie near enough. */
#pragma once
#include <link.h>
#include <stdbool.h>

struct redirection {
	uintptr_t first_slot;
	const void *
		*targets; /* One for each word from there on; NULL leaves a slot's calls alone. */
	size_t count;
	const uint8_t *witness; /* One changed operand, or NULL. */
};

/* Makes room for the slots from `first_slot` to `last_slot`. `targets` stays NULL if there is none.
 */
void redirection_open(struct redirection *redirection, const struct dl_phdr_info *object,
		      uintptr_t first_slot, uintptr_t last_slot);
void redirection_close(struct redirection *redirection); /* Accepts all zeros. */

/* False if the system forbids changing the code. */
bool redirection_apply(struct redirection *redirection, const struct dl_phdr_info *object);
/* False once the module has been loaded afresh at the same address. */
bool redirection_holds(const struct redirection *redirection);
