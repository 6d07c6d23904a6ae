/* An interpreter's memory, from which its frames and their lines are read. */
#include "daemon/collector/code/scripts.h"
#include "interpreters/interpreter.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { BASE = 0x1000 };

struct memory {
	struct script_reader reader;
	struct bytes bytes;
	struct scripts scripts;
};

static bool read_memory(struct script_reader *reader, uint64_t address, void *out, size_t size)
{
	struct bytes bytes = ((struct memory *)reader)->bytes;
	return size <= bytes.size && address - BASE <= bytes.size - size &&
	       memcpy(out, bytes.data + (address - BASE), size);
}

static void meet_code(struct script_reader *reader, const struct script_code *code)
{
	struct scripts *scripts = &((struct memory *)reader)->scripts;
	AUTO_FREE struct wire_script_code *record = xcalloc(1, script_code_size(code));
	REQUIRE(!script_code_copy(reader, code, record) ||
		scripts_add_code(scripts, record, script_code_size(code)));
}

static void ignore(const struct binary *binary)
{
	(void)binary;
}

void fuzz(struct bytes input)
{
	static struct script_stack stack;
	struct interpreter interpreter = { BASE, 10 + take_number(&input, 1) % 6,
					   INTERPRETER_CPYTHON };
	struct memory memory = { .reader = { read_memory, read_memory, meet_code, 1, 0, 0,
					     &(struct script_thread){ 0 } },
				 .bytes = input };
	script_capture(&interpreter, &memory.reader, &stack);
	REQUIRE(stack.counts.frames <= SCRIPT_MOST_FRAMES &&
		stack.counts.entries <= SCRIPT_MOST_ENTRIES);
	for (size_t i = 0; i < stack.counts.frames; i++) {
		REQUIRE(stack.frames[i].entry < stack.counts.entries);
		REQUIRE(scripts_frame(&memory.scripts, stack.frames[i])->names.items[0].line <=
			INT32_MAX);
	}
	interpreter_lock_at(&interpreter, &memory.reader, BASE + input.size / 2,
			    &(struct interpreter_lock){ 0 });
	scripts_free(&memory.scripts);
	binaries_sweep(ignore);
}
