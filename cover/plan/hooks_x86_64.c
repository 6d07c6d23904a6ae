#include "cover/plan/hooks.h"
#include "cover/plan/identity.h"
#include "cover/plan/landmarks.h"
#include "cover/plan/x86_64.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

enum { MOV_EAX = 0xb8, JUMP = 0xe9, NOP = 0x90, RETURN = 0xc3, MOV_SIZE = 5, JUMP_SIZE = 5 };

/* A system call matters only with one of a few first arguments, if any are listed. */
static const struct watch {
	enum hook_kind kind;
	uint32_t number;
	unsigned count;
	uint32_t arguments[3];
} watches[] = {
	{ HOOK_SIGACTION, SYS_rt_sigaction, 1, { TRAP_SIGNAL } },
	{ HOOK_PRCTL, SYS_prctl, 1, { PR_SET_DUMPABLE } },
	{ HOOK_PTRACE, SYS_ptrace, 3, { PTRACE_TRACEME, PTRACE_ATTACH, PTRACE_SEIZE } },
	{ HOOK_IDENTITY, SYS_setuid, 0, { 0 } },
	{ HOOK_IDENTITY, SYS_setgid, 0, { 0 } },
	{ HOOK_IDENTITY, SYS_setreuid, 0, { 0 } },
	{ HOOK_IDENTITY, SYS_setregid, 0, { 0 } },
	{ HOOK_IDENTITY, SYS_setresuid, 0, { 0 } },
	{ HOOK_IDENTITY, SYS_setresgid, 0, { 0 } },
};

struct code {
	const uint8_t *bytes;
	uint64_t start, size;
	uint64_t spare; /* Unused from here to the end of the page. */
};

static uint64_t find_bytes(const struct code *code, uint64_t from, const void *bytes, size_t size)
{
	uint64_t skipped = from - code->start;
	const uint8_t *found = memmem(code->bytes + skipped, code->size - skipped, bytes, size);
	return found ? code->start + (found - code->bytes) : 0;
}

static void emit(struct patch *patch, uint64_t value, size_t size)
{
	memcpy(patch->bytes + patch->size, &value, size);
	patch->size += size;
}

static void emit_jump(struct patch *patch, uint64_t target)
{
	emit(patch, JUMP | (target - (patch->elf_addr + patch->size + JUMP_SIZE)) << 8, JUMP_SIZE);
}

static void add_trap(struct hooks *hooks, const struct code *code, struct hook hook)
{
	hook.disarmed = code->bytes[hook.trap_addr - code->start];
	ARRAY_PUSH(hooks->hooks, hook);
	ARRAY_PUSH(hooks->patches, (struct patch){ hook.trap_addr, 1, { TRAP_BYTE } });
}

/* The `mov $NUMBER, %eax` at `site` becomes a jump to a test of the argument, so that other calls
 * need not stop. Without room for that, they all do. */
static void add_watch(struct hooks *hooks, struct code *code, const struct watch *watch,
		      uint64_t site)
{
	enum { TEST_SIZE = 8, SKIP_SIZE = 2 };
	struct hook hook = { watch->kind, site, NOP, site + MOV_SIZE, watch->number };
	struct patch test = { .elf_addr = code->spare }, jump = { .elf_addr = site };
	for (uint64_t left = watch->count; left--;) {
		emit(&test, 0xff81 | (uint64_t)watch->arguments[left] << 16, 6); /* cmp, %edi */
		emit(&test, 0x74 | (left * TEST_SIZE + SKIP_SIZE) << 8, 2); /* je, to the trap */
	}
	emit(&test, 0x01eb, SKIP_SIZE); /* jmp, over the trap */
	uint64_t trap_addr = test.elf_addr + test.size;
	emit(&test, TRAP_BYTE, 1);
	emit(&test, MOV_EAX | (uint64_t)watch->number << 8, MOV_SIZE);
	emit_jump(&test, hook.resume_addr);
	if (!watch->count ||
	    code->spare + test.size > align_up(code->start + code->size, PAGE_SIZE)) {
		add_trap(hooks, code, hook);
		return;
	}
	code->spare += test.size;
	emit_jump(&jump, test.elf_addr);
	hook.trap_addr = trap_addr;
	ARRAY_PUSH(hooks->hooks, hook);
	ARRAY_PUSH(hooks->patches, test);
	ARRAY_PUSH(hooks->patches, jump);
}

static void watch_system_calls(struct hooks *hooks, struct code *code)
{
	for (const struct watch *watch = watches; watch < watches + COUNT_OF(watches); watch++) {
		if (watch->kind == HOOK_IDENTITY && !privilege_ends_with_identity())
			continue;
		const uint8_t call[] = { MOV_EAX, watch->number, watch->number >> 8, 0, 0,
					 0x0f,	  0x05 };
		for (uint64_t at = code->start; (at = find_bytes(code, at, call, sizeof call));
		     at++)
			add_watch(hooks, code, watch, at);
	}
}

static void hook_segment(struct hooks *hooks, struct code code, struct landmarks found)
{
	if (found.makes_system_calls)
		watch_system_calls(hooks, &code);
	hooks->system_call_addr =
		hooks->system_call_addr ?: find_bytes(&code, code.start, "\x0f\x05", 2);
	/* The function is empty, so any return instruction can stand in for it. */
	uint64_t state = found.debug_state, other_return = 0;
	if (state - code.start < code.size)
		other_return = find_bytes(&code, state + 1, &(uint8_t){ RETURN }, 1);
	if (other_return)
		add_trap(hooks, &code,
			 (struct hook){ HOOK_LOADER, state, .resume_addr = other_return });
	if (found.stop_the_world - code.start < code.size)
		add_trap(hooks, &code,
			 (struct hook){ HOOK_LEAK_CHECK, found.stop_the_world,
					.resume_addr = found.stop_the_world });
}

struct hooks hooks_find(const struct elf_file *module)
{
	struct hooks hooks = { 0 };
	struct landmarks found = landmarks_find(module);
	if (!found.makes_system_calls && found.debug_state == NO_LANDMARK &&
	    found.stop_the_world == NO_LANDMARK)
		return hooks;
	for (const GElf_Phdr *segment = module->segments; segment->p_type != PT_NULL; segment++) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		uint64_t start = segment->p_vaddr, size = segment->p_filesz;
		const Elf_Data *data = elf_file_loaded(module, start, size, ELF_T_BYTE);
		uint64_t spare = segment->p_memsz == size ? start + size : INT64_MAX;
		if (data)
			hook_segment(&hooks, (struct code){ data->d_buf, start, size, spare },
				     found);
	}
	return hooks;
}

void hooks_free(struct hooks *hooks)
{
	free(hooks->hooks.items);
	free(hooks->patches.items);
}
