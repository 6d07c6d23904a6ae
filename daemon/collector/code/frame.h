/* daemon/collector/code/frame.h: one entry of a stack. Equal frames are the same pointer. */
#pragma once
#include "common/memory.h"

#include <stdint.h>

enum frame_kind {
	FRAME_NATIVE,	 /* An ELF address, which the symbolizer names. */
	FRAME_GENERATED, /* Outside every module. Either a JIT has named it, or it has an address.
			  */
	FRAME_SCRIPT,	 /* A line that an interpreter runs. It has no address. */
	FRAME_IMPORT,	/* A function's ELF address, named by the symbol that it was imported by. */
	FRAME_VARIABLE, /* The ELF address of a lock, which is in no thread's stack. */
	FRAME_MARKER,	/* Stands for what is not known. */
};

struct source_name {
	char *function, *signature, *linkage_name, *file; /* NULL if unknown. */
	unsigned line, start_line;
};

/* It lives as long as its binary. A marker has none, and lives for ever. */
struct frame {
	enum frame_kind kind;
	bool is_named; /* False while the symbolizer has yet to answer. */
	uint64_t address;
	struct binary *binary;
	ARRAY(struct source_name) names; /* Innermost inlined call first. */
};

struct frame *marker_frame(const char *name); /* One of common/protocol/markers.h. */
void frame_free(struct frame *frame);	      /* For its binary alone. */
