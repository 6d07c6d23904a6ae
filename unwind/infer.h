/* unwind/infer.h: rules for code that has no tables, from what its instructions do to the stack. */
#pragma once
#include "unwind/cfi.h"

/* A stretch of ELF addresses. */
struct code_span {
	uint64_t start, end;
};

/* Hands over, in order, the rules that can be found for `wanted`. That lies in `untabled`, which
 * holds whole functions. They are flagged as RULE_INFERRED. */
void infer_rules(struct elf_image *file, struct code_span untabled, struct code_span wanted,
		 row_receiver *receive, void *context);
