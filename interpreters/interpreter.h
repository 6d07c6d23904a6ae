/* interpreters/interpreter.h: what the collector asks of an interpreter. Another one gets a kind,
 * and a case in each of these and in script_capture(). */
#pragma once
#include "common/elf/elf_image.h"
#include "interpreters/capture.h"

/* Whether the file holds one. Its `state` is then an ELF address. If its frames cannot be read, its
 * kind is none, and `problem` says why. */
bool interpreter_find(struct elf_image *file, struct interpreter *out, struct error *problem);

/* 0 if unknown. */
unsigned interpreter_line_at(const struct interpreter *interpreter, const uint8_t *lines,
			     size_t size, unsigned first_line, int32_t offset);

/* The lock that lets one thread run at a time. */
struct interpreter_lock {
	const char *name;
	uint32_t holder; /* A thread's id, as its own process sees it; 0 if it has none. */
};

/* Whether the reader's thread, which sleeps at that futex, waits for that lock. */
bool interpreter_lock_at(const struct interpreter *interpreter, struct script_reader *reader,
			 uint64_t futex, struct interpreter_lock *out);
