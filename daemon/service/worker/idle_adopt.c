#include "daemon/service/worker/idle_adopt.h"

#include "common/cleanup.h"
#include "common/os/broker.h"
#include "common/os/faults.h"
#include "common/os/procfs.h"
#include "common/protocol/ring.h"
#include "common/protocol/sealed_memory.h"
#include "daemon/collector/collector.h"
#include "daemon/collector/target/served_user.h"
#include "daemon/service/rendezvous_reader.h"
#include "unwind/rule_table.h"

#include <sys/mman.h>

enum {
	RING_CAPACITY = 1 << 20,
	MAX_STRINGS = 16 * 1024,
	MAX_MODULE_SIZE = 4096,
	MAX_MODULES = 2048
};

static void put_modules(struct ring *ring, int memory, const struct card *card)
{
	AUTO_FREE struct wire_module *module = xcalloc(1, MAX_MODULE_SIZE);
	size_t size = MIN(card->module_size, MAX_MODULE_SIZE);
	for (size_t i = 0; i < MIN(card->module_count, MAX_MODULES); i++) {
		if (size < sizeof *module ||
		    pread(memory, module, size, (off_t)(card->modules + i * card->module_size)) !=
			    (ssize_t)size)
			return;

		if (module->end)
			ring_put(ring, WIRE_MODULE, module->header.flags & ~WIRE_MODULE_FILE_SENT,
				 &module->header + 1, size - sizeof module->header);
	}
}

/* Returns its memfd, or -1. */
static int make_ring(int memory, const struct card *card)
{
	size_t size = ring_mapping_size(RING_CAPACITY) + RULE_TABLE_SIZE;
	void *shared;
	int file = sealed_memory_create(size, &shared);
	if (file < 0)
		return -1;
	struct ring ring = { .control = shared, .capacity = RING_CAPACITY };
	put_modules(&ring, memory, card);
	struct wire_pause pause = { .address = card->pause };
	if (card->pause &&
	    pread(memory, &pause.is_paused, sizeof pause.is_paused, (off_t)card->pause) > 0)
		ring_put(&ring, WIRE_PAUSE, 0, (char *)&pause + sizeof pause.header,
			 sizeof pause - sizeof pause.header);
	munmap(shared, size);
	return file;
}

void adopt(int pid, uint64_t card_address)
{
	bool is_brokered = broker_take(pid);
	AUTO_CLOSE int memory = procfs_open(pid, "mem");
	uint32_t own_pid = procfs_own_tid(pid, pid);
	if (is_brokered)
		broker_release(pid);
	struct card card;
	if (collector_has(pid) || !card_read_unserved(memory, card_address, &card) ||
	    descriptors_are_short(memory, SPARE_FOR_FILES))
		return;
	size_t strings_size = MIN(card.strings_size, MAX_STRINGS);
	AUTO_FREE struct wire_hello *hello = xcalloc(1, sizeof *hello + strings_size);
	*hello = (struct wire_hello){
		.header = { .type = WIRE_HELLO,
			    .flags = (card.hello_flags & WIRE_HELLO_WALL) | WIRE_HELLO_RESUMED |
				     (is_brokered ? WIRE_HELLO_NO_TRACER : 0) },
		.magic = WIRE_MAGIC,
		.version = WIRE_VERSION,
		.engine = card.engine,
		.pid = own_pid,
		.period_ns = card.period_ns,
		.ring_capacity = RING_CAPACITY,
		.rule_table_size = RULE_TABLE_SIZE,
	};
	AUTO_CLOSE int ring = make_ring(memory, &card);
	struct greeting greeting = { .pid = pid, .uid = served_user(), .call_table_fd = -1 };
	struct error err;
	if (ring >= 0 && pread(memory, hello->strings, strings_size, (off_t)card.strings) > 0 &&
	    !(greeting_parse(hello, sizeof *hello + strings_size, &greeting, &err) &&
	      collector_take(&greeting, -1, ring, &err)))
		fault(FAULT_REFUSED_CLIENT, "refused sleeping process %d: %s", pid, err.message);
}
