/* daemon/collector/ingest/rules_ahead.h: gives a sampler unwind rules before it needs them, so that
 * it need not copy its stack.
 *
 * Copying rules costs too, so that waits until the misses have cost about as much. A program whose
 * processes have not been brief gets them at its first miss. */
#pragma once
#include "daemon/collector/ingest/client.h"

/* A sample has lacked a rule of that module. */
void rules_ahead_note_miss(struct client *client, struct loaded_module *module);
void rules_ahead_note_end(const struct client *client); /* While it has its modules. */
