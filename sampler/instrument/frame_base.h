/* sampler/instrument/frame_base.h: where a running function's frame begins, read from its own
 * unwind table. The exact modes need this at once, and cannot wait for the collector's rules. Safe
 * in signal context. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* The caller's SP is a register, in DWARF's numbering, plus an offset. */
struct frame_base {
	uint64_t register_number, offset;
};

/* `image` is the ELF header of the module that is executing `address`. False if there is no table,
 * or an unusual one. */
bool frame_base_find(const void *image, uintptr_t bias, uintptr_t address, struct frame_base *out);
