#include "sampler/instrument/call_table.h"

#include "common/numbers.h"
#include "sampler/instrument/calls.h"
#include "sampler/sys/own_memory.h"
#include "sampler/transport/connection.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define PRIVATE_MEMORY (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

struct counting counting;

bool call_table_create(void)
{
	struct originals *own = own_map(sizeof *own, PRIVATE_MEMORY, -1);
	counting.table = own ? own_map(sizeof *counting.table, PRIVATE_MEMORY, -1) : NULL;
	if (!counting.table) {
		if (own)
			own_unmap(own, sizeof *own);
		return false;
	}
	kernel_call(madvise, own, PAGE_BYTES, MADV_WIPEONFORK);
	counting.header = (struct call_header){
		.path_count = 1, .probe_count = 1, .thread_count = 1, .name_bytes = 1
	};
	counting.own = own;
	return true;
}

static bool replace_table(int flags, long file)
{
	return kernel_call(mmap, counting.table, sizeof *counting.table, PROT_READ | PROT_WRITE,
			   flags | MAP_FIXED, file, 0) > 0;
}

bool call_table_withdraw(void)
{
	return replace_table(PRIVATE_MEMORY, -1);
}

static void publish_count(const uint32_t *counter)
{
	uint32_t *copy = (void *)((char *)&counting.table->header +
				  ((const char *)counter - (const char *)&counting.header));
	uint32_t seen = load_shared(copy), count = __atomic_load_n(counter, __ATOMIC_SEQ_CST);
	while (seen < count && !__atomic_compare_exchange_n(copy, &seen, count, false,
							    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		continue;
}

uint32_t call_table_take(uint32_t *counter, uint32_t amount, uint32_t limit)
{
	uint32_t first = __atomic_load_n(counter, __ATOMIC_RELAXED);
	do {
		if ((uint64_t)first + amount > limit)
			return 0;
	} while (!__atomic_compare_exchange_n(counter, &first, first + amount, false,
					      __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
	publish_count(counter);
	return first;
}

void call_table_publish_probe(uint32_t index)
{
	const struct call_probe *probe = &counting.own->probes[index].shared;
	struct call_probe *copy = &counting.table->probes[index];
	atomic_thread_fence(memory_order_seq_cst);
	if (!__atomic_load_n(&probe->kind, __ATOMIC_ACQUIRE))
		return;
	const char *name = counting.own->names + probe->name;
	memcpy(counting.table->names + probe->name, name, strlen(name));
	copy->name = probe->name;
	copy->function = probe->function;
	__atomic_store_n(&copy->kind, probe->kind, __ATOMIC_RELEASE);
}

void call_table_publish_path(uint32_t index)
{
	const struct call_step *step = &counting.own->paths[index].shared;
	struct call_step *copy = &counting.table->paths[index].step;
	atomic_thread_fence(memory_order_seq_cst);
	if (!__atomic_load_n(&step->kind, __ATOMIC_ACQUIRE))
		return;
	copy->parent = step->parent;
	copy->probe = step->probe;
	copy->context = step->context;
	copy->site = step->site;
	__atomic_store_n(&copy->kind, step->kind, __ATOMIC_RELEASE);
}

void call_table_publish_track(const struct track *track)
{
	struct call_thread *copy = &counting.table->threads[track - counting.own->tracks];
	copy->tid = track->tid;
	memcpy(copy->name, track->name, sizeof copy->name);
}

static void publish_clock(void)
{
	counting.table->header.skipped = counting.header.skipped;
	counting.table->header.stopped_at = counting.header.stopped_at;
}

static void publish_all(void)
{
	const struct call_header *header = &counting.header;
	const struct call_filter *filter = &counting.own->filter;
	struct call_table *table = counting.table;
	table->header.modes = header->modes;
	table->header.clock = header->clock;
	publish_clock();
	memcpy(table->filter.only, filter->only, strlen(filter->only));
	memcpy(table->filter.except, filter->except, strlen(filter->except));
	for (uint32_t i = 1; i < header->thread_count; i++)
		call_table_publish_track(&counting.own->tracks[i]);
	for (uint32_t i = 1; i < header->probe_count; i++)
		call_table_publish_probe(i);
	for (uint32_t i = 1; i < header->path_count; i++)
		call_table_publish_path(i);
	publish_count(&header->thread_count);
	publish_count(&header->name_bytes);
	publish_count(&header->probe_count);
	publish_count(&header->path_count);
}

/* Its blocks are allocated now, since a full disk would later raise SIGBUS. */
static long create_nameless_file(const char *folder, size_t size)
{
	long file = kernel_call(openat, AT_FDCWD, folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (file < 0 || kernel_call(fallocate, file, 0, 0, size) == 0)
		return file;
	kernel_call(close, file);
	return -1;
}

static long create_file(size_t size)
{
	struct rlimit limit = { 0, 0 };
	kernel_call(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
	if (limit.rlim_cur < size) /* Growing it would raise SIGXFSZ. */
		return -1;
	long file = kernel_call(memfd_create, "sleepy-calls", MFD_CLOEXEC);
	if (file >= 0 && kernel_call(ftruncate, file, size) == 0)
		return file;
	if (file >= 0)
		kernel_call(close, file);
	file = create_nameless_file("/tmp", size);
	return file >= 0 ? file : create_nameless_file("/dev/shm", size);
}

void calls_share(int socket)
{
	if (!counting.own)
		return;
	long file = create_file(sizeof *counting.table);
	if (file < 0)
		return;
	if (replace_table(MAP_SHARED, file)) {
		counting.began = call_clock();
		publish_all();
		struct wire_header record = { .size = sizeof record, .type = WIRE_CALL_TABLE };
		connection_send_memory(socket, &record, (int)file);
	}
	kernel_call(close, file);
}

void calls_pause(bool paused)
{
	struct call_header *header = &counting.header;
	counting.is_paused = paused;
	if (!counting.own || !counting.own->is_counting || counting.has_lost_clock)
		return;
	int64_t now = call_clock();
	if (!paused)
		header->skipped = real_ticks() - now;
	__atomic_store_n(&header->stopped_at, paused ? now : 0, __ATOMIC_RELEASE);
	publish_clock();
}

void calls_lose_clock(void)
{
	if (!counting.own || !counting.own->is_counting || counting.has_lost_clock)
		return;
	counting.has_lost_clock = true;
	counting.header.stopped_at = call_clock();
	counting.of_hook = counting.of_import = (struct overhead){ 0, 0 };
	publish_clock();
	connection_warn(
		"it has forbidden itself to read the clock, so its later calls have no times");
}
