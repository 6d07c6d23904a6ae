#include "sampler/sys/own_memory.h"

#include "common/numbers.h"
#include "sampler/sys/kernel.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { MAX_KNOWN = 256 };

extern const char __ehdr_start[] __attribute__((visibility("hidden"))),
	_end[] __attribute__((visibility("hidden")));

static struct {
	_Atomic uintptr_t start; /* 0 in a free slot. */
	size_t size;
} known[MAX_KNOWN];
static atomic_bool unlocks;

void *own_map(size_t size, int flags, int fd)
{
	long address = kernel_call(mmap, NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
	if (address < 0)
		return NULL;
	if (unlocks)
		kernel_call(munlock, address, size);
	for (size_t i = 0; i < MAX_KNOWN; i++) {
		uintptr_t none = 0;
		if (!known[i].start &&
		    atomic_compare_exchange_strong(&known[i].start, &none, address)) {
			known[i].size = align_up(size, PAGE_BYTES);
			break;
		}
	}
	return (void *)address;
}

void own_unmap(void *memory, size_t size)
{
	for (size_t i = 0; i < MAX_KNOWN; i++) {
		if (known[i].start == (uintptr_t)memory) {
			known[i].size = 0;
			known[i].start = 0;
			break;
		}
	}
	kernel_call(munmap, memory, size);
}

struct own_range own_range_above(uintptr_t address)
{
	struct own_range lowest = { (uintptr_t)__ehdr_start,
				    align_up((uintptr_t)_end, PAGE_BYTES) };
	if (lowest.end <= address)
		lowest = (struct own_range){ UINTPTR_MAX, UINTPTR_MAX };
	for (size_t i = 0; i < MAX_KNOWN; i++) {
		uintptr_t start = known[i].start, end = start + known[i].size;
		if (start && end > MAX(address, start) && start < lowest.start)
			lowest = (struct own_range){ start, end };
	}
	return lowest;
}

void own_keep_unlocked(void)
{
	unlocks = true;
	for (struct own_range own = own_range_above(0); own.start != UINTPTR_MAX;
	     own = own_range_above(own.end))
		kernel_call(munlock, own.start, own.end - own.start);
}

uint64_t own_address_limit(void)
{
	struct rlimit space = { RLIM_INFINITY, 0 }, data = space;
	kernel_call(prlimit64, 0, RLIMIT_AS, NULL, &space);
	kernel_call(prlimit64, 0, RLIMIT_DATA, NULL, &data);
	return MIN(space.rlim_cur, data.rlim_cur);
}
