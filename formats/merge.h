/* formats/merge.h: several profiles as one. */
#pragma once
#include "formats/profile.h"

/* Adds `from` to `into`. Types are matched by name and times take the finer unit; a type that only
 * one side has is dropped, with a `warning=` comment. A failure leaves `into` as it was. */
MUST_CHECK bool profile_merge(struct profile *into, const struct profile *from, struct error *err);
