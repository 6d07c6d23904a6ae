#include "sampler/instrument/redirect.h"

#include "common/numbers.h"
#include "sampler/instrument/call_code.h"
#include "sampler/sys/kernel.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>

enum { SEARCH_STEP = 1 << 20, MAX_DISTANCE = 1 << 30 };

static size_t mapping_size(const struct redirection *redirection)
{
	return redirection->count * sizeof *redirection->targets;
}

/* Below the module if need be, since the heap grows above a program. */
static void *map_near(uintptr_t address, size_t size)
{
	for (uintptr_t below = 0; below < MIN(address, MAX_DISTANCE); below += SEARCH_STEP) {
		uintptr_t hint = below ? align_down(address - below, PAGE_BYTES) : 0;
		long slot = kernel_call(mmap, hint, size, PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (slot <= 0)
			break;
		if ((uintptr_t)slot + MAX_DISTANCE - address < 2 * (uintptr_t)MAX_DISTANCE)
			return (void *)slot;
		kernel_call(munmap, slot, size);
	}
	return NULL;
}

void redirection_open(struct redirection *redirection, const struct dl_phdr_info *object,
		      uintptr_t first_slot, uintptr_t last_slot)
{
	uintptr_t start = first_slot;
	for (size_t i = 0; i < object->dlpi_phnum; i++)
		if (object->dlpi_phdr[i].p_type == PT_LOAD)
			start = MIN(start, object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
	*redirection =
		(struct redirection){ .first_slot = first_slot,
				      .count = (last_slot - first_slot) / sizeof(void *) + 1 };
	redirection->targets = map_near(start, mapping_size(redirection));
}

void redirection_close(struct redirection *redirection)
{
	if (redirection->targets)
		kernel_call(munmap, redirection->targets, mapping_size(redirection));
	*redirection = (struct redirection){ 0 };
}

struct patcher {
	bool is_writable;
	long memory; /* /proc/self/mem, which writes where no mapping may be writable and run. */
};

static bool patch(const struct patcher *patcher, uint8_t *operand, const void *slot)
{
	slot_operand value;
	if (!slot_use_encode(operand, slot, &value))
		return false;
	if (!patcher->is_writable)
		return kernel_call(pwrite64, patcher->memory, &value, sizeof value, operand) ==
		       sizeof value;
	*(volatile slot_operand *)operand = value;
	return true;
}

/* A constructor may have opened some of the code for patches of its own. The kernel is asked to add
 * 0 to a word of each page. */
static bool has_writable_page(uintptr_t page, size_t size)
{
	for (uintptr_t word = page; word < page + size; word += PAGE_BYTES)
		if (kernel_call(futex, &(uint32_t){ 0 }, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
				FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0)
			return true;
	return false;
}

static bool patch_segment(struct redirection *redirection, uint8_t *code, const uint8_t *end,
			  int protection)
{
	uintptr_t first = redirection->first_slot, page = align_down((uintptr_t)code, PAGE_BYTES);
	size_t size = (uintptr_t)end - page;
	struct patcher patcher = { .memory = -1 };
	bool is_as_loaded = protection & PROT_WRITE || !has_writable_page(page, size);
	patcher.is_writable =
		is_as_loaded && kernel_call(mprotect, page, size, protection | PROT_WRITE) == 0;
	if (!patcher.is_writable) /* The loader has just had a descriptor too. */
		patcher.memory =
			kernel_call(openat, AT_FDCWD, "/proc/self/mem", O_WRONLY | O_CLOEXEC);

	bool all_done = true;
	for (struct slot_use use;
	     find_slot_use(&code, end, first, first + mapping_size(redirection) - 1, &use);) {
		const void **target = &redirection->targets[(use.slot - first) / sizeof(void *)];
		if ((use.slot - first) % sizeof(void *) || !*target)
			continue;
		if (patch(&patcher, use.operand, target))
			redirection->witness = use.operand;
		else
			all_done = false;
	}
	if (patcher.is_writable)
		kernel_call(mprotect, page, size, protection);
	else if (patcher.memory >= 0)
		kernel_call(close, patcher.memory);
	return all_done;
}

bool redirection_apply(struct redirection *redirection, const struct dl_phdr_info *object)
{
	bool all_done = true;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uint8_t *code = (uint8_t *)(object->dlpi_addr + segment->p_vaddr);
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    segment->p_flags & PF_R)
			all_done &= patch_segment(
				redirection, code, code + segment->p_filesz,
				PROT_READ | PROT_EXEC | (segment->p_flags & PF_W ? PROT_WRITE : 0));
	}
	return all_done;
}

bool redirection_holds(const struct redirection *redirection)
{
	return !redirection->witness ||
	       slot_use_target(redirection->witness) - (uintptr_t)redirection->targets <
		       mapping_size(redirection);
}
