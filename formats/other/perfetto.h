/* formats/other/perfetto.h: the Trace Event JSON that Perfetto and chrome://tracing read. */
#pragma once
#include "formats/profile/profile.h"

#include <stdio.h>

/* The profile has a timeline. Each stay of a frame on a thread's stack is a slice, and a wait is
 * one more below the leaf. Samples without any of `type` are left out. */
void perfetto_write(const struct profile *profile, size_t type, FILE *out);
