/* common/protocol/script.h: an interpreter's frames and code, as they cross to the collector. */
#pragma once
#include "common/protocol/wire.h"

#include <stddef.h>

enum interpreter_kind { INTERPRETER_NONE, INTERPRETER_CPYTHON };

/* What the collector has found in a process, and tells its sampler. */
struct interpreter {
	uint64_t state; /* The address from which all else is found. */
	uint32_t version;
	_Atomic uint32_t kind; /* It is written last. */
};

static inline void interpreter_publish(struct interpreter *to, const struct interpreter *from)
{
	to->state = from->state;
	to->version = from->version;
	to->kind = from->kind;
}

struct wire_interpreter {
	struct wire_header header;
	struct interpreter interpreter;
};

enum { SCRIPT_MOST_FRAMES = 1024, SCRIPT_MOST_ENTRIES = 256 };

struct script_frame {
	uint64_t code;	/* A digest of what the code says, since its address is used again. */
	int32_t offset; /* In the code; negative before it has begun. */
	uint32_t entry; /* The call from native code under which it runs. */
};

enum { SCRIPT_OMITTED = 1 }; /* As a code: there was no room for the frames from here on. */
enum script_end { SCRIPT_READ, SCRIPT_UNREADABLE };

/* Each entry from native code leaves a mark on the native stack, whose address places its frames
 * among the native ones. Both lists have the innermost first. */
struct script_stack {
	struct script_counts {
		uint16_t frames, entries;
		uint32_t end;
	} counts;
	uint64_t marks[SCRIPT_MOST_ENTRIES];
	struct script_frame frames[SCRIPT_MOST_FRAMES];
};

/* In a sample, each list is only as long as it is used. */
static inline size_t script_packed_size(struct script_counts counts)
{
	return sizeof counts + counts.entries * sizeof(uint64_t) +
	       counts.frames * sizeof(struct script_frame);
}

enum script_part { SCRIPT_NAME, SCRIPT_FILE, SCRIPT_LINES, SCRIPT_PARTS };

struct script_function {
	uint64_t code;
	uint32_t first_line;
	struct script_text {
		uint16_t size, width; /* In bytes: of all, and of one character. */
	} parts[SCRIPT_PARTS];
};

/* Before the first sample that has this code. */
struct wire_script_code {
	struct wire_header header;
	struct script_function function;
	uint8_t bytes[]; /* The parts, one after the other. */
};
