/* formats/profile/levels.h: keeps a merge from adding up what a service held at different times.
 *
 * Of windows that follow each other, the last says what is in use, and the one with the highest
 * peak says what made that. Those that overlap are of other users or hosts, and add up, as do
 * different services, and runs. */
#pragma once
#include "formats/profile/profile.h"

/* It starts zeroed. */
struct level_ledger {
	ARRAY(struct contribution) contributions;
};

/* `from` has just been added to `into`, where its samples are those in `sample_of`; or it is
 * `into`, and that is NULL. This takes out again what no longer counts. */
void level_ledger_settle(struct level_ledger *ledger, struct profile *into,
			 const struct profile *from, const uint32_t *sample_of);
void level_ledger_free(struct level_ledger *ledger);
