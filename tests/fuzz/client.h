/* A client of the collector, as the input describes it. */
#pragma once
#include "tests/fuzz/fuzz.h"

/* The input is a hello behind its size, then records, each behind its type, flags and size.
 * `call_table_fd` may be -1. Checks the profile that comes of it. */
void serve_client(struct bytes input, int call_table_fd);
