#include "sampler/tick/script.h"

#include "common/numbers.h"
#include "sampler/sys/kernel.h"

#include <string.h>

struct own_reader {
	struct script_reader reader;
	const struct connection *connection;
	uintptr_t readable_pages[32];
};

static struct sent_code sent;

static bool read_own(struct script_reader *reader, uint64_t address, void *out, size_t size)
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
	struct own_reader own = { .reader = { read_own, send_code, thread->tid, sp,
					      thread->stack_top, &thread->script_thread },
				  .connection = connection };
	if (sp < thread->stack_low)
		own.reader.stack_top = 0;
	return script_capture(&connection->ring.control->interpreter, &own.reader, &thread->script);
}
