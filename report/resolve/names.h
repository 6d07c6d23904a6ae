/* report/resolve/names.h: the name that pprof shows for a function whose producer gave only a
 * symbol. */
#pragma once
#include "formats/profile/profile.h"

/* Demangled, without parameters and template arguments, for the caller to free. NULL if the
 * function's name stays as it is. */
char *simplified_name(const struct function *function);
