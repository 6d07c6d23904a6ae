/* daemon/collector/code/whole_rules.h: all the unwind rules of a binary whose samples keep meeting
 * new code. A subprocess works them out, and keeps them in the user's cache by build id. */
#pragma once
#include "daemon/collector/code/binary.h"

void whole_rules_open(void); /* The event loop must be open. Until then there are none. */
void whole_rules_close(void);

size_t whole_rules_pages(const struct binary *binary); /* 0 if it is too large or small for them. */
/* A rule_file, which the binary owns; or no data, if they are neither at hand nor in the cache. */
struct bytes whole_rules_find(struct binary *binary);
/* A sample lacked one of its rules. After enough of those, they are worked out. */
void whole_rules_note_miss(struct binary *binary);
