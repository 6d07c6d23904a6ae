/* cover/plan/plan.h: the instructions of a module that show a line to have run, or a function to
 * have been called. */
#pragma once
#include "cover/lcov/counts.h"
#include "cover/plan/scope.h"

struct elf_file;

struct breakpoint {
	uint64_t elf_addr;
	uint64_t *hits; /* Of a line or a function in the counts. */
};

struct plan {
	ARRAY(struct breakpoint) breakpoints; /* By address; several may have the same. */
	bool has_lines;			      /* Whether or not any were chosen. */
};

/* Adds the chosen lines and functions to `counts`. The caller frees the breakpoints. `problem` gets
 * a line on debug information that is damaged or mismatched, or else is left empty. */
struct plan plan_module(struct elf_file *module, const struct scope *scope, struct counts *counts,
			struct error *problem);
