/* interpreters/cpython.h: CPython 3.11 to 3.14, with its GIL. Only this folder includes it. */
#pragma once
#include "interpreters/capture.h"

enum { CPYTHON_OLDEST = 11, CPYTHON_NEWEST = 14 }; /* An interpreter's version is the minor one. */

/* Byte offsets, as each version's headers give them. 0 is none, unless it says otherwise. */
struct cpython_layout {
	uint8_t first_thread; /* In an interpreter. From 3.13 on, the runtime says where that is. */
	uint8_t native_id, c_frame,
		top_frame; /* In a thread; the last in a C frame, if it has one. */
	uint8_t outer_c_frame;
	uint8_t code, caller, is_entry, owner; /* In a frame; the first may be 0. */
	uint8_t first_line, instructions;      /* In a code object. */
	uint8_t ascii_text, wide_text;	       /* In a string. */
};

enum { CPYTHON_THREAD_INTERPRETER = 16 };

/* Safe in signal context. */
const struct cpython_layout *cpython_layout_of(uint32_t version); /* NULL if it is not known. */
enum script_end cpython_capture(const struct interpreter *interpreter, struct script_reader *reader,
				struct script_stack *out);
