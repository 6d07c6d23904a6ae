#include "interpreters/capture.h"

#include "common/numbers.h"
#include "common/protocol/ring.h"
#include "interpreters/cpython.h"

#include <string.h>

bool script_capture(const struct interpreter *interpreter, struct script_reader *reader,
		    struct script_stack *out)
{
	out->counts = (struct script_counts){ 0 };
	if (interpreter->kind == INTERPRETER_CPYTHON)
		out->counts.end = cpython_capture(interpreter, reader, out);
	if (out->counts.end == SCRIPT_UNREADABLE)
		out->counts.frames = out->counts.entries = 0;
	return out->counts.frames || out->counts.end != SCRIPT_READ;
}

void *script_pack(void *to, const struct script_stack *stack)
{
	size_t head = sizeof stack->counts + stack->counts.entries * sizeof *stack->marks,
	       frames = stack->counts.frames * sizeof *stack->frames;
	memcpy(to, stack, head);
	memcpy((char *)to + head, stack->frames, frames);
	return (char *)to + head + frames;
}

size_t script_code_size(const struct script_code *code)
{
	size_t size = sizeof(struct wire_script_code);
	for (size_t part = 0; part < SCRIPT_PARTS; part++)
		size += code->head.parts[part].size;
	return size;
}

bool script_code_copy(struct script_reader *reader, const struct script_code *code,
		      struct wire_script_code *record)
{
	record->function = code->head;
	uint8_t *at = record->bytes;
	for (size_t part = 0; part < SCRIPT_PARTS; at += code->head.parts[part++].size)
		if (!reader->read_held(reader, code->addresses[part], at,
				       code->head.parts[part].size))
			return false;
	return true;
}

void script_code_send(struct script_reader *reader, const struct script_code *code,
		      const struct ring *ring, struct sent_code *sent, uint32_t epoch)
{
	uint64_t key = code->head.code + epoch;
	_Atomic uint64_t *place = &sent->keys[key % COUNT_OF(sent->keys)];
	struct wire_script_code *record =
		*place == key ? NULL : ring_reserve(ring, WIRE_SCRIPT_CODE, script_code_size(code));
	if (!record)
		return;
	bool is_whole = script_code_copy(reader, code, record);
	record->function.code = is_whole ? code->head.code : 0;
	ring_commit(ring, &record->header);
	if (is_whole)
		*place = key;
}
