/* symbolize/search/mini_debug.h: MiniDebugInfo, an xz-packed ELF file with the symbols that .dynsym
 * lacks, kept in the section .gnu_debugdata. */
#pragma once
#include "symbolize/elf/elf_file.h"

/* The caller owns the result, which is NULL if there is none or it is damaged. */
struct elf_file *mini_debug_open(const struct elf_file *program, struct error *problem);
