/* The collector's side of a call table, in a file of its own as it shares names with the sampler.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

void collector_take_table(int table_fd);
/* Adds the calls since the last window to calls[N][DEPTH], for an import that is named fN. */
enum { CALLS_DEPTH = 3 };
void collector_add_window(int64_t calls[][CALLS_DEPTH], bool is_last);
