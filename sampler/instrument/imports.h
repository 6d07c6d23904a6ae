/* sampler/instrument/imports.h: choosing which calls between modules are counted, and redirecting
 * them. */
#pragma once
#include "common/error.h"

/* Takes the patterns from the environment. */
MUST_CHECK bool imports_set_up(struct error *err);

/* Sees to the modules that are new. The loader must have relocated all that it lists. */
void imports_scan(void);
