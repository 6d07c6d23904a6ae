/* symbolize/elf/go_names.h: names, lines and inlined calls from a Go program's own table. */
#pragma once
#include "symbolize/names/source_frame.h"

#include <stddef.h>
#include <stdint.h>

struct go_names;

/* NULL unless it is a Go program. `fd` is borrowed until go_names_close(). */
struct go_names *go_names_open(int fd);
void go_names_close(struct go_names *names); /* Accepts NULL. */

/* As module_lookup(). */
size_t go_names_lookup(struct go_names *names, uint64_t elf_addr, struct source_frame *frames,
		       size_t capacity);
