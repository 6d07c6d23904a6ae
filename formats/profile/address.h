/* formats/profile/address.h: the names of frames that are known only by their address and module.
 */
#pragma once
#include "formats/profile/profile.h"

/* Stands for a stack without frames, in the formats that cannot hold one. */
#define EMPTY_STACK_NAME "[unknown]"

/* Where the frame's code is in its module's file; without a module, its address. */
uint64_t location_offset(const struct profile *profile, const struct location *location);

/* Adds the function `module+0xOFFSET`, or `0xADDRESS`, for this location. Returns its index. */
uint32_t profile_add_address_function(struct profile *profile, const struct location *location);

/* Whether it has one of those two forms. */
bool is_address_name(const char *name);

/* `libz.so`, `/lib/libz.so.1`; but not `my.solver`. */
bool is_library_name(const char *path);
