/* symbolize/search/debug_search.h: finds the files that hold a module's detached debug information.
 * The caller owns what is returned. A file that is found but refused is noted in `problem`,
 * unless a later place has the right one. */
#pragma once
#include "symbolize/elf/elf_file.h"

/* By build id, then by .gnu_debuglink, first in the program's root and then in ours; then from
 * debuginfod. NULL if there is none. */
struct elf_file *debug_search_detached(const struct elf_file *program, struct error *problem);

/* The file into which dwz moved what `debug` shares with others. NULL if there is none. */
struct elf_file *debug_search_supplement(const struct elf_file *debug, struct error *problem);
