#include "sampler/sys/seccomp.h"

#include "common/numbers.h"
#include "sampler/sys/x86_64.h"

#include <linux/seccomp.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { MAX_FILTERS = 64, MAX_INSTRUCTIONS = 4 * BPF_MAXINSNS };

static const struct sock_filter strict_mode[] = {
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 0, 1),
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
};

static struct {
	const struct sock_filter *code;
	_Atomic unsigned length; /* 0 while it is not in force. */
} filters[MAX_FILTERS];
static struct sock_filter instructions[MAX_INSTRUCTIONS];
static _Atomic unsigned filter_count, instruction_count;
static _Atomic unsigned unrecorded; /* Filters that found no room. They forbid everything. */
static bool forbidden[SYSTEM_CALL_LIMIT], unseen_filter;

static uint32_t calculate(unsigned operation, uint32_t left, uint32_t right)
{
	switch (operation) {
	case BPF_ADD:
		return left + right;
	case BPF_SUB:
		return left - right;
	case BPF_MUL:
		return left * right;
	case BPF_DIV:
		return right ? left / right : 0;
	case BPF_OR:
		return left | right;
	case BPF_AND:
		return left & right;
	case BPF_XOR:
		return left ^ right;
	case BPF_LSH:
		return left << right % 32;
	case BPF_RSH:
		return left >> right % 32;
	default:
		return -left;
	}
}

static uint32_t jump_distance(const struct sock_filter *jump, uint32_t left, uint32_t right)
{
	switch (BPF_OP(jump->code)) {
	case BPF_JA:
		return jump->k;
	case BPF_JEQ:
		return left == right ? jump->jt : jump->jf;
	case BPF_JGT:
		return left > right ? jump->jt : jump->jf;
	case BPF_JGE:
		return left >= right ? jump->jt : jump->jf;
	default:
		return left & right ? jump->jt : jump->jf;
	}
}

static uint32_t load(const struct sock_filter *step, const struct seccomp_data *call,
		     const uint32_t *scratch)
{
	uint32_t value = step->k;
	if (BPF_MODE(step->code) == BPF_ABS && step->k <= sizeof *call - sizeof value)
		memcpy(&value, (const char *)call + step->k, sizeof value);
	else if (BPF_MODE(step->code) == BPF_MEM)
		value = scratch[step->k % BPF_MEMWORDS];
	else if (BPF_MODE(step->code) == BPF_LEN)
		value = sizeof *call;
	return value;
}

static uint32_t run_filter(const struct sock_filter *code, size_t length,
			   const struct seccomp_data *call)
{
	uint32_t a = 0, x = 0, scratch[BPF_MEMWORDS] = { 0 };
	for (size_t at = 0; at < length; at++) {
		const struct sock_filter *step = &code[at];
		uint32_t operand = BPF_SRC(step->code) == BPF_X ? x : step->k;
		switch (BPF_CLASS(step->code)) {
		case BPF_LD:
			a = load(step, call, scratch);
			break;
		case BPF_LDX:
			x = load(step, call, scratch);
			break;
		case BPF_ST:
			scratch[step->k % BPF_MEMWORDS] = a;
			break;
		case BPF_STX:
			scratch[step->k % BPF_MEMWORDS] = x;
			break;
		case BPF_ALU:
			a = calculate(BPF_OP(step->code), a, operand);
			break;
		case BPF_JMP:
			at += jump_distance(step, a, operand);
			break;
		case BPF_RET:
			return BPF_RVAL(step->code) == BPF_A ? a : step->k;
		default:
			a = x = BPF_MISCOP(step->code) == BPF_TAX ? a : x;
		}
	}
	return SECCOMP_RET_KILL;
}

/* Not inlined, since the exact modes ask on the program's stack, which may be nearly full. */
__attribute__((noinline)) static bool filters_tolerate(long number, const long arguments[6])
{
	for (unsigned i = 0; i < MIN(filter_count, MAX_FILTERS); i++) {
		unsigned length = filters[i].length;
		if (length == 0)
			continue;
		struct seccomp_data call = {
			(int)number, SECCOMP_ARCHITECTURE, (uintptr_t)raw_system_call, { 0 }
		};
		memcpy(call.args, arguments, sizeof call.args);
		uint32_t action =
			run_filter(filters[i].code, length, &call) & SECCOMP_RET_ACTION_FULL;
		if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG &&
		    action != SECCOMP_RET_ERRNO)
			return false;
	}
	return true;
}

bool seccomp_tolerates(long number, const long arguments[6])
{
	if (unrecorded || forbidden[number % SYSTEM_CALL_LIMIT])
		return false;
	return !filter_count || filters_tolerate(number, arguments);
}

void seccomp_forbid(long number)
{
	if (number >= 0 && number < SYSTEM_CALL_LIMIT)
		forbidden[number] = true;
}

void seccomp_look_for_unseen_filter(void)
{
	const long query[6] = { PR_GET_SECCOMP };
	if (!unseen_filter && !filter_count)
		unseen_filter = !seccomp_tolerates(SYS_prctl, query) ||
				raw_system_call(SYS_prctl, query) != 0;
}

bool seccomp_has_unseen_filter(void)
{
	return unseen_filter;
}

/* Returns the copy's length; 0 if it cannot be read or kept. */
static unsigned copy_filter(const struct sock_fprog *program, memory_reader *read_memory,
			    const struct sock_filter **copy)
{
	struct sock_fprog header;
	if (read_memory(&header, (uintptr_t)program, sizeof header) != sizeof header ||
	    header.len > BPF_MAXINSNS)
		return 0;
	size_t first = atomic_fetch_add(&instruction_count, header.len),
	       size = header.len * sizeof *header.filter;
	if (first + header.len > MAX_INSTRUCTIONS ||
	    read_memory(&instructions[first], (uintptr_t)header.filter, size) != size)
		return 0;
	*copy = &instructions[first];
	return header.len;
}

int seccomp_add(const struct sock_fprog *program, memory_reader *read_memory)
{
	const struct sock_filter *code = strict_mode;
	unsigned length =
		program ? copy_filter(program, read_memory, &code) : COUNT_OF(strict_mode);
	unsigned index = length ? filter_count++ : MAX_FILTERS;
	if (index >= MAX_FILTERS) {
		unrecorded++;
		return MAX_FILTERS;
	}
	filters[index].code = code;
	filters[index].length = length;
	return (int)index;
}

void seccomp_withdraw(int handle)
{
	if (handle == MAX_FILTERS)
		unrecorded--;
	else
		filters[handle].length = 0;
}
