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

static void put_modules(struct ring *ring, int memory, const struct rendezvous *rendezvous)
{
	AUTO_FREE struct wire_module *module = xcalloc(1, MAX_MODULE_SIZE);
	size_t size = MIN(rendezvous->module_size, MAX_MODULE_SIZE);
	for (size_t i = 0; i < MIN(rendezvous->module_count, MAX_MODULES); i++) {
		if (size < sizeof *module ||
		    pread(memory, module, size,
			  (off_t)(rendezvous->modules + i * rendezvous->module_size)) !=
			    (ssize_t)size)
			return;

		if (module->end)
			ring_put(ring, WIRE_MODULE, module->header.flags & ~WIRE_MODULE_FILE_SENT,
				 &module->header + 1, size - sizeof module->header);
	}
}

/* Returns its memfd, or -1. */
static int make_ring(int memory, const struct rendezvous *rendezvous)
{
	size_t size = ring_mapping_size(RING_CAPACITY) + RULE_TABLE_SIZE;
	void *shared;
	int file = sealed_memory_create(size, &shared);
	if (file < 0)
		return -1;
	struct ring ring = { .control = shared, .capacity = RING_CAPACITY };
	put_modules(&ring, memory, rendezvous);
	struct wire_pause pause = { .address = rendezvous->pause };
	if (rendezvous->pause &&
	    pread(memory, &pause.is_paused, sizeof pause.is_paused, (off_t)rendezvous->pause) > 0)
		ring_put(&ring, WIRE_PAUSE, 0, (char *)&pause + sizeof pause.header,
			 sizeof pause - sizeof pause.header);
	munmap(shared, size);
	return file;
}

void adopt(int pid, uint64_t rendezvous_address)
{
	bool is_brokered = broker_take(pid);
	AUTO_CLOSE int memory = procfs_open(pid, "mem");
	uint32_t own_pid = procfs_own_tid(pid, pid);
	if (is_brokered)
		broker_release(pid);
	struct rendezvous rendezvous;
	if (collector_has(pid) ||
	    !rendezvous_read_unserved(memory, rendezvous_address, &rendezvous) ||
	    descriptors_are_short(memory, SPARE_FOR_FILES))
		return;
	size_t strings_size = MIN(rendezvous.strings_size, MAX_STRINGS);
	AUTO_FREE struct wire_hello *wire = xcalloc(1, sizeof *wire + strings_size);
	*wire = (struct wire_hello){
		.header = { .type = WIRE_HELLO,
			    .flags = (rendezvous.hello_flags & WIRE_HELLO_WALL) |
				     WIRE_HELLO_RESUMED |
				     (is_brokered ? WIRE_HELLO_NO_TRACER : 0) },
		.magic = WIRE_MAGIC,
		.version = WIRE_VERSION,
		.engine = rendezvous.engine,
		.pid = own_pid,
		.period_ns = rendezvous.period_ns,
		.ring_capacity = RING_CAPACITY,
		.rule_table_size = RULE_TABLE_SIZE,
	};
	AUTO_CLOSE int ring = make_ring(memory, &rendezvous);
	struct hello hello = { .pid = pid, .uid = served_user(), .call_table_fd = -1 };
	struct error err;
	if (ring >= 0 &&
	    pread(memory, wire->strings, strings_size, (off_t)rendezvous.strings) > 0 &&
	    !(hello_parse(wire, sizeof *wire + strings_size, &hello, &err) &&
	      collector_take(&hello, -1, ring, &err)))
		fault(FAULT_REFUSED_CLIENT, "refused sleeping process %d: %s", pid, err.message);
}
