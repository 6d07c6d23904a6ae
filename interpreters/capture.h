/* interpreters/capture.h: the frames that an interpreter has for a thread which stands still. The
 * handler, the collector and a remote sampler share this; they differ only in their reader.
 * Nothing that is read is trusted. Safe in signal context if the reader is. */
#pragma once
#include "common/protocol/script.h"

#include <stdbool.h>

/* A function's description, whose parts are still in the program's memory. */
struct script_code {
	struct script_function head;
	uint64_t addresses[SCRIPT_PARTS];
};

/* What is kept of a thread between captures. It starts zeroed. */
struct script_thread {
	uint64_t state;
	uint32_t searches_to_skip;
};

/* Embed it as the first member of whatever the callbacks need. */
struct script_reader {
	bool (*read)(struct script_reader *reader, uint64_t address, void *out, size_t size);
	/* For what a frame holds a reference to, so that no other thread can free it. */
	bool (*read_held)(struct script_reader *reader, uint64_t address, void *out, size_t size);
	void (*meet_code)(struct script_reader *reader, const struct script_code *code);
	uint32_t tid;		/* As its own process sees it. */
	uint64_t sp, stack_top; /* The second is 0 if unknown. */
	struct script_thread *thread;
};

/* False if the interpreter has nothing to do with the thread just now. */
bool script_capture(const struct interpreter *interpreter, struct script_reader *reader,
		    struct script_stack *out);
/* Writes script_packed_size() bytes, and returns their end. */
void *script_pack(void *to, const struct script_stack *stack);

size_t script_code_size(const struct script_code *code);
/* Fills in all of a record of that size but its header. */
bool script_code_copy(struct script_reader *reader, const struct script_code *code,
		      struct wire_script_code *record);

/* The code that has been sent of late. It starts zeroed, and may be shared by threads. */
struct sent_code {
	_Atomic uint64_t keys[4096];
};

struct ring;
/* Sends it unless that has been done. `epoch` tells one ring from the one before. */
void script_code_send(struct script_reader *reader, const struct script_code *code,
		      const struct ring *ring, struct sent_code *sent, uint32_t epoch);
