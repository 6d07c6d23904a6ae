/* report/asm/instruction_set.h: what disassembling needs to know of the machine. */
#pragma once
#include <capstone/capstone.h>

enum { LONGEST_INSTRUCTION = 15 }; /* On any machine. */

extern const struct instruction_set {
	cs_arch architecture;
	cs_mode mode;
	size_t syntax; /* For CS_OPT_SYNTAX. */
} instruction_set;

/* The size of an instruction that capstone may not know, which keeps those after it in step; 0 for
 * any other. `code` has LONGEST_INSTRUCTION bytes. */
size_t instruction_known_size(const uint8_t *code);

enum branch_kind { BRANCH_NONE, BRANCH_JUMP, BRANCH_CALL };

/* BRANCH_NONE also if the instruction does not spell its target out. */
enum branch_kind instruction_branch(const cs_insn *decoded, uint64_t *target);
