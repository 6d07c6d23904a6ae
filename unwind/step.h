/* unwind/step.h: from a frame to its caller, by a rule. Each returns false if the stack cannot be
 * read, or makes no sense. Safe in signal context. */
#pragma once
#include "unwind/walk.h"

/* For a rule with a base register, which must be known. */
bool follow_rule(struct walk_source *source, struct registers *registers, const struct rule *rule);
bool leave_signal_frame(struct walk_source *source, struct registers *registers);
