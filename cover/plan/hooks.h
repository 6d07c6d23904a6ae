/* cover/plan/hooks.h: the places in the loader and the C library at which the tracer must hear from
 * a process, and the changes to their code that make it so. */
#pragma once
#include "common/memory.h"

struct elf_file;

enum hook_kind {
	HOOK_LOADER,	 /* The list of libraries changes. */
	HOOK_LEAK_CHECK, /* LeakSanitizer is about to trace its own process. */
	/* The rest stand before system calls. */
	HOOK_SIGACTION,
	HOOK_PTRACE,
	HOOK_PRCTL,
	HOOK_IDENTITY, /* setuid and its kin; only where privilege_ends_with_identity(). */
};

struct hook {
	enum hook_kind kind;
	uint64_t trap_addr;
	uint8_t disarmed;     /* The byte that makes the trap harmless. */
	uint64_t resume_addr; /* Where to go on while the trap stays. */
	long system_call;     /* The number to load before that; 0 for none. */
};

struct patch {
	uint64_t elf_addr;
	size_t size;
	uint8_t bytes[48];
};

/* All addresses are those in the ELF file. */
struct hooks {
	ARRAY(struct hook) hooks;
	ARRAY(struct patch) patches; /* To be applied in order. */
	uint64_t system_call_addr;   /* Of some instruction that makes one; 0 if none is known. */
};

struct hooks hooks_find(const struct elf_file *module);
void hooks_free(struct hooks *hooks);
