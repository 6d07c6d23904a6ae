/* A small profile with something in every table. */
#pragma once
#include "formats/profile/profile.h"

/* One sample, of 3 ticks and 12 ms: `leaf` inlined in `main`, in a program loaded at `start`. */
struct profile *example_profile(uint64_t start);
