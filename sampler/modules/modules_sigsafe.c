#include "sampler/modules/modules.h"

#include "common/numbers.h"
#include "common/protocol/process_tree.h"
#include "common/tick_path.h"
#include "sampler/modules/coarse_clock.h"
#include "sampler/modules/module_record.h"
#include "sampler/sys/kernel.h"
#include "sampler/sys/process_state.h"
#include "sampler/sys/try_lock.h"
#include "sampler/transport/rendezvous.h"

#include <dlfcn.h>
#include <string.h>

enum { MAX_MODULES = 2048 };

struct entry {
	uint64_t fingerprint; /* 0 in a free slot. */
	uint32_t epoch;	      /* Of the connection that knows it. */
	uint32_t scan;	      /* The last one that saw it. */
	bool gone;	      /* Unloaded, which the collector has yet to be told. */
	bool sent;	      /* Whether the file has been handed over. */
};

static struct code_range ranges[MAX_MODULES];
static struct entry entries[MAX_MODULES];
static union module_record records[MAX_MODULES];
READ_BY_TICK static _Atomic size_t slot_count;
READ_BY_TICK int (*vdso_clock_gettime)(clockid_t clock, struct timespec *now);
static size_t permanent_count;
static uint32_t scan;
READ_BY_TICK static _Atomic uint32_t
	informed_epoch; /* Of a connection that knows the whole table, or 0. */
static atomic_bool table_lock;
READ_BY_TICK _Atomic uint32_t modules_unloads;

/* The slot may be used again meanwhile, so its bounds count only if nothing was unloaded. */
static bool holds(const struct code_range *range, uintptr_t address)
{
	while (address < range->end && address >= range->start) {
		uint32_t unloads = modules_unloads;
		if (address < range->end && address >= range->start && unloads == modules_unloads)
			return true;
	}
	return false;
}

ON_TICK_PATH const struct code_range *modules_find(uintptr_t address)
{
	for (size_t i = 0, count = slot_count; i < count; i++)
		if (holds(&ranges[i], address))
			return &ranges[i];
	return NULL;
}

bool modules_is_permanent(const struct code_range *range)
{
	return range < ranges + permanent_count;
}

const char *modules_path(const struct code_range *range)
{
	return records[range - ranges].module.path;
}

const void *modules_image(const struct code_range *range)
{
	return (const void *)records[range - ranges].module.image;
}

bool modules_describe(uintptr_t address, struct dl_phdr_info *out)
{
	const struct code_range *range = modules_find(address);
	const ElfW(Ehdr) *header = range ? modules_image(range) : NULL;
	if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return false;
	*out = (struct dl_phdr_info){ .dlpi_addr = range->bias,
				      .dlpi_name = modules_path(range),
				      .dlpi_phdr = (const void *)((const char *)header +
								  header->e_phoff),
				      .dlpi_phnum = header->e_phnum };
	return header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) <= PAGE_BYTES;
}

bool modules_have_note(uintptr_t address, const char *owner)
{
	struct dl_phdr_info object;
	for (size_t i = 0; modules_describe(address, &object) && i < object.dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object.dlpi_phdr[i];
		const char *at = (const char *)(object.dlpi_addr + segment->p_vaddr),
			   *end = at + (segment->p_type == PT_NOTE ? segment->p_memsz : 0);
		size_t alignment = MAX(segment->p_align, sizeof(uint32_t)),
		       size = strlen(owner) + 1;
		while (at + sizeof(ElfW(Nhdr)) + size <= end) {
			const ElfW(Nhdr) *note = (const void *)at;
			if (note->n_namesz >= size && memcmp(note + 1, owner, size) == 0)
				return true;
			at += align_up(align_up(sizeof *note + note->n_namesz, alignment) +
					       note->n_descsz,
				       alignment);
		}
	}
	return false;
}

const char *modules_sampler_path(void)
{
	const struct code_range *own = modules_find((uintptr_t)modules_find);
	return own ? modules_path(own) : "libsleepy.so";
}

static void retire(size_t slot)
{
	ranges[slot].end = records[slot].module.end = 0;
	entries[slot].gone = true;
	modules_unloads++;
	informed_epoch = 0;
}

static void add(uint64_t fingerprint, const struct loaded_object *object)
{
	size_t slot = permanent_count;
	while (slot < MAX_MODULES && entries[slot].fingerprint &&
	       !(entries[slot].gone && !entries[slot].epoch))
		slot++;
	if (slot == MAX_MODULES || !module_record_fill(&records[slot], object))
		return;
	const struct wire_module *module = &records[slot].module;
	for (size_t i = permanent_count; i < slot_count; i++)
		if (module->start < ranges[i].end && ranges[i].start < module->end)
			retire(i);
	entries[slot] = (struct entry){ .fingerprint = fingerprint, .scan = scan };
	ranges[slot].start = module->start;
	ranges[slot].bias = module->bias;
	ranges[slot].identity = module->identity;
	ranges[slot].end = module->end;
	slot_count = MAX(slot_count, slot + 1);
	rendezvous.module_count = slot_count;
	rendezvous.modules = (uintptr_t)records;
	rendezvous.module_size = sizeof *records;
	informed_epoch = 0;
}

bool modules_begin_scan(void)
{
	if (!try_lock(&table_lock))
		return false;
	scan++;
	return true;
}

void modules_saw(uintptr_t bias, const char *name, const ElfW(Phdr) * segments, size_t count)
{
	const struct loaded_object object = { bias, name, segments, count };
	uint64_t fingerprint = module_fingerprint(&object);
	for (size_t i = 0; i < slot_count; i++) {
		if (entries[i].fingerprint == fingerprint && !entries[i].gone) {
			entries[i].scan = scan;
			return;
		}
	}
	add(fingerprint, &object);
}

static bool wants_handing_over(size_t slot)
{
	return ranges[slot].end && !entries[slot].sent &&
	       records[slot].module.header.flags & WIRE_MODULE_MAY_VANISH;
}

bool modules_end_scan(void)
{
	if (scan == 1)
		permanent_count = slot_count;
	bool has_new_file = false;
	for (size_t i = permanent_count; i < slot_count; i++) {
		if (ranges[i].end && entries[i].scan != scan)
			retire(i);
		has_new_file |= !entries[i].epoch && wants_handing_over(i);
	}
	unlock(&table_lock);
	return has_new_file;
}

#if __GLIBC_PREREQ(2, 35)
const struct code_range *modules_discover(uintptr_t address)
{
	struct dl_find_object found;
	if (!loader_find_object || loader_find_object((void *)address, &found) != 0 ||
	    !page_is_readable((uintptr_t)found.dlfo_map_start))
		return NULL;
	const ElfW(Ehdr) *header = found.dlfo_map_start;
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > PAGE_BYTES ||
	    !try_lock(&table_lock))
		return NULL;
	modules_saw(found.dlfo_link_map->l_addr, found.dlfo_link_map->l_name,
		    (const void *)((const char *)header + header->e_phoff), header->e_phnum);
	unlock(&table_lock);
	return modules_find(address);
}
#else
const struct code_range *modules_discover(uintptr_t address)
{
	(void)address;
	return NULL;
}
#endif

static bool hand_over(struct wire_module *module, int socket)
{
	long file = module_open_file(module);
	if (file < 0)
		return false;
	module->header.type = WIRE_MODULE_FILE;
	bool sent = connection_send_file(socket, &module->header, (int)file);
	module->header.type = WIRE_MODULE;
	kernel_call(close, file);
	return sent;
}

static bool announce_departures(struct connection *connection)
{
	for (size_t i = permanent_count; i < slot_count; i++) {
		if (!entries[i].gone)
			continue;
		struct wire_module_gone record = {
			{ .size = sizeof record, .type = WIRE_MODULE_GONE }, ranges[i].start, 0
		};
		if (entries[i].epoch == connection->epoch &&
		    !connection_send(connection, &record.header))
			return false;
		entries[i] = (struct entry){ 0 };
	}
	return true;
}

static bool announce_arrivals(struct connection *connection, int socket)
{
	int files_left = socket < 0 ? 0 : MAX_FILES_PER_CONNECTION;
	for (size_t i = 0; i < slot_count; i++) {
		struct wire_module *module = &records[i].module;
		if (!ranges[i].end || entries[i].epoch == connection->epoch)
			continue;
		if (files_left > 0 && wants_handing_over(i) && hand_over(module, socket)) {
			files_left--;
			entries[i].sent = true;
			module->header.flags |= WIRE_MODULE_FILE_SENT;
		}
		if (!connection_send(connection, &module->header))
			return false;
		entries[i].epoch = connection->epoch;
	}
	return true;
}

ON_TICK_PATH void modules_announce(struct connection *connection, int socket)
{
	if (informed_epoch == connection->epoch || !try_lock(&table_lock))
		return;
	if (announce_departures(connection) && announce_arrivals(connection, socket))
		informed_epoch = connection->epoch;
	unlock(&table_lock);
}

void modules_after_fork(void)
{
	unlock(&table_lock); /* Its holder was not copied. */
}
