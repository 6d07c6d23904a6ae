/* daemon/collector/heap/holdings.h: a process's sampled blocks and mappings, and what each of its
 * stacks has allocated, holds, and held at the peak. */
#pragma once
#include "daemon/collector/aggregate/recording.h"

struct holdings;

struct holdings *holdings_create(void);
void holdings_free(struct holdings *holdings); /* Accepts NULL. */

/* `key` is a heap row's, but for its state. False if too many are live to follow this one too. */
bool holdings_add(struct holdings *holdings, struct row_key key,
		  const struct wire_allocation *sample, int64_t now_ns);
/* Both pass over what they do not know, such as a parent's blocks. */
void holdings_release_block(struct holdings *holdings, uint64_t serial);
void holdings_release_range(struct holdings *holdings, uint64_t start, uint64_t size);
void holdings_release_all(struct holdings *holdings);

/* A thinned sample stands for many blocks, but those need not be live at once. So it is held as one
 * until it outlives the next from its place, or a moment. This looks for such as have by now. */
void holdings_prove(struct holdings *holdings, int64_t now_ns);

int64_t holdings_bytes(const struct holdings *holdings); /* In use. */

/* Brings the recording's rows up to date. */
void holdings_report(struct holdings *holdings, struct recording *recording);
/* Adds what was allocated until the last report to the rows, with no threads. */
void holdings_add_past(const struct holdings *holdings, struct row **rows);
