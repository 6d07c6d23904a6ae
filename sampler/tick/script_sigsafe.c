#include "sampler/tick/script.h"

#include "common/numbers.h"
#include "sampler/sys/kernel.h"

#include <string.h>

enum { BLOCK_BYTES = 1024 };

struct own_reader {
	struct script_reader reader;
	const struct connection *connection;
	uintptr_t readable_pages[32], block_address;
	uint8_t block[BLOCK_BYTES];
};

static struct sent_code sent;

/* At its exit, an interpreter unmaps the frames of threads that still run. Frames lie together. */
static bool read_fleeting(struct script_reader *reader, uint64_t address, void *out, size_t size)
{
	struct own_reader *own = (struct own_reader *)reader;
	uintptr_t start = align_down(address, BLOCK_BYTES);
	if (!start || address - start + size > BLOCK_BYTES)
		return start && read_own_memory(out, address, size) == size;
	if (own->block_address != start)
		own->block_address =
			read_own_memory(own->block, start, BLOCK_BYTES) == BLOCK_BYTES ? start : 0;
	if (own->block_address)
		memcpy(out, own->block + (address - start), size);
	return own->block_address;
}

static bool read_held(struct script_reader *reader, uint64_t address, void *out, size_t size)
{
	struct own_reader *own = (struct own_reader *)reader;
	if (address + size < address)
		return false;
	for (uintptr_t page = align_down(address, PAGE_BYTES); page < address + size;
	     page += PAGE_BYTES) {
		uintptr_t *known =
			&own->readable_pages[page / PAGE_BYTES % COUNT_OF(own->readable_pages)];
		if (!page || (*known != page && !page_is_readable(page)))
			return false;
		*known = page;
	}
	memcpy(out, (const void *)address, size);
	return true;
}

static void send_code(struct script_reader *reader, const struct script_code *code)
{
	const struct connection *connection = ((struct own_reader *)reader)->connection;
	script_code_send(reader, code, &connection->ring, &sent, connection->epoch);
}

bool script_take(struct thread *thread, const struct connection *connection, uintptr_t sp)
{
	struct own_reader own = { .reader = { read_fleeting, read_held, send_code, thread->tid, sp,
					      thread->stack_top, &thread->script_thread },
				  .connection = connection };
	if (sp < thread->stack_low)
		own.reader.stack_top = 0;
	return script_capture(&connection->ring.control->interpreter, &own.reader, &thread->script);
}
