#include "interpreters/cpython.h"

#include "common/numbers.h"
#include "interpreters/interpreter.h"

#include <string.h>

/* From 3.13 on, the runtime starts with this. */
struct runtime_head {
	char cookie[8];
	uint64_t version, is_free_threaded;
};

/* A program that is linked with it may export nothing. */
static bool find_runtime(struct elf_image *file, uint64_t *elf_addr)
{
	Elf64_Shdr section;
	if (elf_image_find_export(file, "_PyRuntime", elf_addr))
		return true;
	if (!elf_image_find_section(file, ".PyRuntime", &section))
		return false;
	*elf_addr = section.sh_addr;
	return true;
}

bool interpreter_find(struct elf_image *file, struct interpreter *out, struct error *problem)
{
	*out = (struct interpreter){ 0 };
	uint64_t address, version = 0;
	bool has_evaluator = elf_image_find_export(file, "PyEval_EvalCode", &address);
	struct runtime_head head = { 0 };
	bool has_runtime = find_runtime(file, &out->state) &&
			   elf_image_read(file, out->state, &head, sizeof head);
	if (!has_runtime && !has_evaluator)
		return false;
	bool has_head = memcmp(head.cookie, "xdebugpy", sizeof head.cookie) == 0;
	if (has_head)
		version = head.version;
	else if (elf_image_find_export(file, "Py_Version", &address))
		elf_image_read(file, address, &version, sizeof version);
	out->version = version >> 24 == 3 ? version >> 16 & 0xff : 0;
	if (has_runtime && cpython_layout_of(out->version) && !(has_head && head.is_free_threaded))
		out->kind = INTERPRETER_CPYTHON;
	else
		error_set(problem,
			  "Python's own lines are not shown: that takes CPython 3.%d to 3.%d, with "
			  "its "
			  "GIL, and this one is %s",
			  CPYTHON_OLDEST, CPYTHON_NEWEST,
			  out->version > CPYTHON_NEWEST ? "newer"
			  : has_head			? "free-threaded"
			  : has_evaluator		? "older"
							: "linked without its exports (-rdynamic)");
	return true;
}

static uint32_t take_number(const uint8_t **at, const uint8_t *end)
{
	enum { BITS = 6, MORE = 1 << BITS };
	uint32_t number = 0;
	for (unsigned shift = 0; *at < end && shift < 32; shift += BITS) {
		number |= (uint32_t)(**at % MORE) << shift;
		if (!(*(*at)++ & MORE))
			break;
	}
	return number;
}

/* An entry's first byte alone has its top bit set, and gives its kind and its instructions. */
unsigned interpreter_line_at(const struct interpreter *interpreter, const uint8_t *lines,
			     size_t size, unsigned first_line, int32_t offset)
{
	enum { STEP_0 = 10, STEP_2 = 12, STEP_NUMBER = 13, LONG = 14, NO_LINE = 15, FIRST = 0x80 };
	(void)interpreter;
	unsigned line = first_line;
	if (offset < 0)
		return line;
	for (const uint8_t *at = lines, *end = lines + size; at < end;) {
		uint8_t first = *at++, kind = first >> 3 & 15;
		if (!(first & FIRST))
			continue;
		if (kind == STEP_NUMBER || kind == LONG) {
			uint32_t step = take_number(&at, end);
			line += step % 2 ? -(step / 2) : step / 2;
		} else if (kind >= STEP_0 && kind <= STEP_2) {
			line += kind - STEP_0;
		}
		offset -= (first & 7) + 1;
		if (offset < 0)
			return kind == NO_LINE || line > INT32_MAX ? 0 : line;
	}
	return 0;
}

/* The GIL is known by its looks, as it lies elsewhere in each release. Its condition variable
 * follows these, and a waiter sleeps near that one's end. */
bool interpreter_lock_at(const struct interpreter *interpreter, struct script_reader *reader,
			 uint64_t futex, struct interpreter_lock *out)
{
	struct {
		uint64_t interval_us, last_holder;
		int32_t is_locked;
		uint64_t switches;
	} gil;
	static const uint64_t futex_offsets[] = { 40, 32 }; /* Up to glibc 2.40, and after. */
	const struct cpython_layout *layout = cpython_layout_of(interpreter->version);
	uint64_t own, others, holder;
	if (interpreter->kind != INTERPRETER_CPYTHON || !layout || !reader->thread->state ||
	    !reader->read(reader, reader->thread->state + CPYTHON_THREAD_INTERPRETER, &own,
			  sizeof own))
		return false;
	for (size_t i = 0; i < COUNT_OF(futex_offsets); i++) {
		uint64_t address = futex - futex % sizeof futex - futex_offsets[i] - sizeof gil;
		if (reader->read(reader, address, &gil, sizeof gil) &&
		    gil.interval_us <= INT32_MAX && (uint32_t)gil.is_locked <= 1 && gil.switches &&
		    reader->read(reader, gil.last_holder + CPYTHON_THREAD_INTERPRETER, &others,
				 sizeof others) &&
		    others == own &&
		    reader->read(reader, gil.last_holder + layout->native_id, &holder,
				 sizeof holder)) {
			*out = (struct interpreter_lock){ "GIL",
							  gil.is_locked ? (uint32_t)holder : 0 };
			return true;
		}
	}
	return false;
}
