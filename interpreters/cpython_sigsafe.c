#include "interpreters/cpython.h"

#include "common/numbers.h"

#include <string.h>

/* Offsets that all versions share. */
enum {
	RUNTIME_INTERPRETERS = 40, /* From 3.13 on, this and the next two hold offsets. */
	RUNTIME_NEXT_INTERPRETER = 64,
	RUNTIME_FIRST_THREAD = 72,
	THREAD_NEXT = 8,
	THREAD_BYTES = 168,
	FRAME_INSTRUCTION = 56,
	FRAME_BYTES = 80,
	OBJECT_LENGTH = 16,
	CODE_FILE = 112,
	CODE_NAME = 128,
	CODE_LINES = 136,
	CODE_BYTES = 144,
	STRING_STATE = 32,
	BYTES_TEXT = 32,
};
enum { OWNED_BY_C = 3, TAG_BITS = 3, IS_COMPACT = 1 << 5, IS_ASCII = 1 << 6 };
enum {
	MOST_THREADS = 1 << 14,
	MOST_STEPS = 1 << 14,
	THREADS_PER_SKIP = 16, /* A search costs as much as a deep stack for every so many. */
	LONGEST_TEXT = 4096,
	LONGEST_LINES = 32 * 1024,
	DIGESTED_BYTES = 256,
};
#define LARGEST_STACK (UINT64_C(1) << 30)

const struct cpython_layout *cpython_layout_of(uint32_t version)
{
	static const struct cpython_layout layouts[] = {
		{ 16, 160, 56, 8, 16, 32, 48, 68, 0, 72, 184, 48, 72 },
		{ 72, 144, 56, 0, 0, 0, 8, 0, 70, 68, 192, 40, 56 },
		{ 0, 160, 0, 72, 0, 0, 8, 0, 70, 68, 200, 40, 56 },
		{ 0, 160, 0, 72, 0, 0, 8, 0, 74, 68, 208, 40, 56 },
	};
	_Static_assert(COUNT_OF(layouts) == CPYTHON_NEWEST - CPYTHON_OLDEST + 1, "one for each");
	return version - CPYTHON_OLDEST < COUNT_OF(layouts) ? &layouts[version - CPYTHON_OLDEST]
							    : NULL;
}

struct capture {
	struct script_reader *reader;
	const struct cpython_layout *layout;
	struct script_stack *out;
	/* The last code object, which a recursion has again. */
	uint64_t code_address, code_key, code_units;
};

static uint64_t word_at(const uint8_t *bytes, size_t offset)
{
	uint64_t word;
	memcpy(&word, bytes + offset, sizeof word);
	return word;
}

static uint64_t read_word(struct script_reader *reader, uint64_t address)
{
	uint64_t word;
	return reader->read(reader, address, &word, sizeof word) ? word : 0;
}

/* Where a thread's frames are found. Both are 0 unless it is the reader's, and has some. */
struct innermost {
	uint64_t c_frame, frame;
};

/* After a fork, early releases of 3.11 keep the parent's id. */
static struct innermost innermost_of(const struct capture *capture, uint64_t state, uint64_t *next)
{
	const struct cpython_layout *layout = capture->layout;
	struct script_reader *reader = capture->reader;
	uint8_t thread[THREAD_BYTES];
	*next = 0;
	if (!state || !reader->read(reader, state, thread, sizeof thread))
		return (struct innermost){ 0 };
	*next = word_at(thread, THREAD_NEXT);
	uint64_t c_frame = layout->c_frame ? word_at(thread, layout->c_frame) : 0,
		 room = reader->stack_top - reader->sp;
	bool is_on_stack = c_frame && room < LARGEST_STACK && c_frame - reader->sp < room;
	if (!is_on_stack && word_at(thread, layout->native_id) != reader->tid)
		return (struct innermost){ 0 };
	return (struct innermost){ c_frame, c_frame ? read_word(reader, c_frame + layout->top_frame)
						    : word_at(thread, layout->top_frame) };
}

/* Other threads may be changing the lists. That can only hide ours for a moment. */
static struct innermost find_thread(const struct capture *capture, uint64_t runtime)
{
	struct script_reader *reader = capture->reader;
	struct script_thread *own = reader->thread;
	uint64_t next, next_at = 0, first_at = capture->layout->first_thread;
	struct innermost found = innermost_of(capture, own->state, &next);
	if (found.frame || (own->searches_to_skip && own->searches_to_skip--))
		return found;
	uint64_t interpreter = read_word(reader, runtime + RUNTIME_INTERPRETERS);
	if (!first_at) {
		interpreter = read_word(reader, runtime + interpreter);
		next_at = read_word(reader, runtime + RUNTIME_NEXT_INTERPRETER);
		first_at = read_word(reader, runtime + RUNTIME_FIRST_THREAD);
	}
	uint32_t seen = 0;
	for (; interpreter && seen++ < MOST_THREADS;
	     interpreter = read_word(reader, interpreter + next_at)) {
		for (uint64_t state = read_word(reader, interpreter + first_at);
		     state && seen++ < MOST_THREADS; state = next) {
			if ((found = innermost_of(capture, state, &next)).frame) {
				own->state = state;
				return found;
			}
		}
	}
	own->searches_to_skip = seen / THREADS_PER_SKIP;
	return found;
}

static bool describe_part(const struct capture *capture, uint64_t object, struct script_code *code,
			  enum script_part part)
{
	uint8_t head[STRING_STATE + 1];
	if (!capture->reader->read_held(capture->reader, object, head, sizeof head))
		return false;
	bool is_text = part != SCRIPT_LINES;
	uint8_t state = head[STRING_STATE], width = is_text ? state >> 2 & 7 : 1;
	uint64_t length = word_at(head, OBJECT_LENGTH);
	if (length > INT32_MAX || (is_text && !(state & IS_COMPACT)) ||
	    (width != 1 && width != 2 && width != 4))
		return false;
	code->head.parts[part] =
		(struct script_text){ MIN(length * width, is_text ? LONGEST_TEXT : LONGEST_LINES),
				      width };
	code->addresses[part] = object + (!is_text	     ? BYTES_TEXT
					  : state & IS_ASCII ? capture->layout->ascii_text
							     : capture->layout->wide_text);
	return true;
}

/* Paths differ at their ends, so those count. */
static bool digest_part(struct script_reader *reader, struct script_code *code,
			enum script_part part)
{
	uint64_t words[DIGESTED_BYTES / sizeof(uint64_t) + 1];
	size_t whole = code->head.parts[part].size, size = MIN(whole, DIGESTED_BYTES);
	words[size / sizeof *words] = 0;
	if (!reader->read_held(reader, code->addresses[part] + whole - size, words, size))
		return false;
	uint64_t key = code->head.code + whole;
	for (size_t i = 0; i <= size / sizeof *words; i++)
		key = scramble(key ^ words[i]);
	code->head.code = key;
	return true;
}

/* The key is 0 for the interpreter's own shims, which have no line. */
static bool meet_code(struct capture *capture, uint64_t address)
{
	static const uint8_t offsets[SCRIPT_PARTS] = { CODE_NAME, CODE_FILE, CODE_LINES };
	struct script_reader *reader = capture->reader;
	uint8_t object[CODE_BYTES];
	if (!reader->read_held(reader, address, object, sizeof object))
		return false;
	uint32_t first_line = (uint32_t)word_at(object, capture->layout->first_line);
	struct script_code code = { .head = { .code = first_line, .first_line = first_line } };
	for (enum script_part part = 0; part < SCRIPT_PARTS; part++)
		if (!describe_part(capture, word_at(object, offsets[part]), &code, part) ||
		    !digest_part(reader, &code, part))
			return false;
	capture->code_address = address;
	capture->code_units = word_at(object, OBJECT_LENGTH);
	capture->code_key = first_line ? code.head.code : 0;
	if (capture->code_key)
		reader->meet_code(reader, &code);
	return true;
}

static bool add_frame(struct capture *capture, const uint8_t *frame)
{
	uint64_t code = word_at(frame, capture->layout->code) & ~(uint64_t)TAG_BITS;
	if ((!code || code != capture->code_address) && !meet_code(capture, code))
		return false;
	int64_t offset = (int64_t)(word_at(frame, FRAME_INSTRUCTION) - code -
				   capture->layout->instructions) /
			 2;
	if (offset < -1 || offset > (int64_t)MIN(capture->code_units, INT32_MAX))
		return false;
	struct script_counts *counts = &capture->out->counts;
	if (capture->code_key)
		capture->out->frames[counts->frames++] =
			(struct script_frame){ capture->code_key, (int32_t)offset,
					       counts->entries };
	return true;
}

/* A tick may fall while a frame is half set up. Then the chain does not end as it should. */
enum script_end cpython_capture(const struct interpreter *interpreter, struct script_reader *reader,
				struct script_stack *out)
{
	const struct cpython_layout *layout = cpython_layout_of(interpreter->version);
	struct capture capture = { reader, layout, out, 0, 0, 0 };
	struct innermost at =
		layout ? find_thread(&capture, interpreter->state) : (struct innermost){ 0 };
	struct script_counts *counts = &out->counts;
	bool has_ended_entry = true;
	for (size_t steps = 0; at.frame; steps++) {
		uint8_t frame[FRAME_BYTES];
		if (steps == MOST_STEPS || !reader->read(reader, at.frame, frame, sizeof frame))
			return SCRIPT_UNREADABLE;
		bool is_mark = layout->owner && frame[layout->owner] >= OWNED_BY_C;
		bool is_full = counts->frames == SCRIPT_MOST_FRAMES - 1 ||
			       counts->entries == SCRIPT_MOST_ENTRIES - 1;
		if (!is_mark && !is_full && !add_frame(&capture, frame))
			return SCRIPT_UNREADABLE;
		uint64_t caller = word_at(frame, layout->caller);
		has_ended_entry = is_mark || (layout->is_entry && frame[layout->is_entry]);
		if (has_ended_entry)
			out->marks[counts->entries++] = is_mark ? at.frame : at.c_frame;
		if (has_ended_entry && is_full) {
			out->frames[counts->frames++] =
				(struct script_frame){ SCRIPT_OMITTED, 0, counts->entries - 1 };
			return SCRIPT_READ;
		}
		if (has_ended_entry && !is_mark) {
			at.c_frame = read_word(reader, at.c_frame + layout->outer_c_frame);
			if (read_word(reader, at.c_frame + layout->top_frame) != caller)
				return SCRIPT_UNREADABLE;
		}
		at.frame = caller;
	}
	return has_ended_entry ? SCRIPT_READ : SCRIPT_UNREADABLE;
}
