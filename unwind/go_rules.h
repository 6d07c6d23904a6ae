/* unwind/go_rules.h: rules from a Go program's own table. */
#pragma once
#include "common/elf/go_table.h"
#include "unwind/cfi.h"

/* Hands over the function's rows in order. */
void go_rules_read(const struct go_table *table, const struct go_function *function,
		   row_receiver *receive, void *context);
