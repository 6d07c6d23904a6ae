#include "report/asm/instruction_set.h"

#include <stdlib.h>
#include <string.h>

const struct instruction_set instruction_set = { CS_ARCH_X86, CS_MODE_64, CS_OPT_SYNTAX_ATT };

static size_t operand_size(const uint8_t *mod_rm)
{
	unsigned mode = mod_rm[0] >> 6, base = mod_rm[0] & 7;
	if (mode == 3)
		return 1;
	size_t size = base == 4 ? 2 : 1;
	if (mode == 0)
		return size + ((mod_rm[size - 1] & 7) == 5 ? 4 : 0);
	return size + (mode == 1 ? 1 : 4);
}

/* Capstone 4 lacks much of AVX-512, which libc's string functions use. */
size_t instruction_known_size(const uint8_t *code)
{
	enum { VEX_SHORT = 0xc5, VEX_LONG = 0xc4, EVEX = 0x62, VZEROUPPER = 0x77 };
	static const uint8_t with_immediate[] = { 0x70, 0x71, 0x72, 0x73, 0xc2, 0xc4, 0xc5, 0xc6 };
	if (code[0] != VEX_SHORT && code[0] != VEX_LONG && code[0] != EVEX)
		return 0;
	size_t prefix = code[0] == VEX_SHORT ? 2 : code[0] == VEX_LONG ? 3 : 4;
	unsigned map = code[0] == VEX_SHORT ? 1 : code[1] & 7, opcode = code[prefix];
	if (map == 1 && opcode == VZEROUPPER)
		return prefix + 1;
	bool has_immediate =
		map == 3 || (map == 1 && memchr(with_immediate, opcode, sizeof with_immediate));
	return prefix + 1 + operand_size(code + prefix + 1) + has_immediate;
}

enum branch_kind instruction_branch(const cs_insn *decoded, uint64_t *target)
{
	char *end;
	*target = strtoull(decoded->op_str, &end, 16);
	if (*end)
		return BRANCH_NONE;
	if (strstr(decoded->mnemonic, "call"))
		return BRANCH_CALL;
	return strchr(decoded->mnemonic, 'j') ? BRANCH_JUMP : BRANCH_NONE;
}
