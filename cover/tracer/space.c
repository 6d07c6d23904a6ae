#include "cover/tracer/space.h"

#include "common/cleanup.h"
#include "cover/plan/x86_64.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ptrace.h>

struct space *space_open(pid_t tid, const struct space *parent)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/mem", tid);
	struct space *space = xcalloc(1, sizeof *space);
	*space = (struct space){ .memory = open(path, O_RDWR | O_CLOEXEC),
				 .users = 1,
				 .stopped_tid = tid };
	if (parent)
		ARRAY_FOREACH(image, parent->images)
			ARRAY_PUSH(space->images, *image);
	return space;
}

struct space *space_share(struct space *space)
{
	space->users++;
	return space;
}

void space_leave(struct space *space)
{
	if (--space->users)
		return;
	close_fd(&space->memory);
	free(space->images.items);
	free(space);
}

bool space_read(const struct space *space, uint64_t runtime_addr, void *bytes, size_t size)
{
	return pread(space->memory, bytes, size, (off_t)runtime_addr) == (ssize_t)size;
}

static bool poke(const struct space *space, uint64_t runtime_addr, const uint8_t *bytes,
		 size_t size)
{
	enum { WORD = sizeof(uint64_t) };
	uint64_t start = align_down(runtime_addr, WORD);
	size_t count = (align_up(runtime_addr + size, WORD) - start) / WORD;
	AUTO_FREE uint64_t *old = xcalloc(2 * count, WORD);
	uint64_t *wanted = old + count;
	if (!space_read(space, start, old, count * WORD)) {
		errno = ESRCH;
		return false;
	}
	memcpy(wanted, old, count * WORD);
	memcpy((uint8_t *)wanted + (runtime_addr - start), bytes, size);
	for (size_t i = 0; i < count; i++)
		if (wanted[i] != old[i] &&
		    ptrace(PTRACE_POKEDATA, space->stopped_tid, start + i * WORD, wanted[i]) != 0)
			return false;
	return true;
}

/* With proc_mem.force_override, since Linux 6.12, the file may refuse to write to code. */
bool space_write(struct space *space, uint64_t runtime_addr, const void *bytes, size_t size)
{
	if (pwrite(space->memory, bytes, size, (off_t)runtime_addr) == (ssize_t)size ||
	    poke(space, runtime_addr, bytes, size))
		return true;
	space->write_error = errno;
	return false;
}

enum change { SET_NEEDED, CLEAR_NEEDLESS, CLEAR_ALL };

/* For the sites from `first` on that lie in its page, with one read and one write. A byte that is
 * not what it should be is somebody else's, and stays. Returns the site after them. */
static size_t change_page(struct space *space, const struct image *image, size_t first,
			  enum change change)
{
	const struct cover_binary *binary = image->binary;
	const struct site *sites = binary->sites.items;
	uint64_t page = align_down(sites[first].elf_addr, PAGE_SIZE);
	size_t end = binary_site_from(binary, page + PAGE_SIZE), low = PAGE_SIZE, high = 0;
	uint8_t code[PAGE_SIZE];
	if (!space_read(space, image->bias + page, code, sizeof code))
		return end;
	for (size_t i = first; i < end; i++) {
		size_t offset = sites[i].elf_addr - page;
		bool sets = change == SET_NEEDED;
		if (code[offset] != (sets ? sites[i].original : TRAP_BYTE) ||
		    (change != CLEAR_ALL && binary_needs(binary, i) != sets))
			continue;
		code[offset] = sets ? TRAP_BYTE : sites[i].original;
		low = MIN(low, offset);
		high = offset + 1;
	}
	if (low < high)
		space_write(space, image->bias + page + low, code + low, high - low);
	return end;
}

static void change_image(struct space *space, const struct image *image, enum change change)
{
	for (size_t site = 0; site < image->binary->sites.count;)
		site = change_page(space, image, site, change);
}

static void clear_page_of(struct space *space, const struct image *image, uint64_t elf_addr)
{
	change_page(space, image, binary_site_from(image->binary, align_down(elf_addr, PAGE_SIZE)),
		    CLEAR_NEEDLESS);
}

bool space_add(struct space *space, struct cover_binary *binary, uint64_t bias)
{
	struct image image = { binary, bias, binary->reached.count, true };
	ARRAY_PUSH(space->images, image);
	if (space->is_released)
		return true;
	space->write_error = 0;
	ARRAY_FOREACH(patch, binary->hooks.patches)
		if (!space_write(space, bias + patch->elf_addr, patch->bytes, patch->size))
			break;
	change_image(space, &image, SET_NEEDED);
	errno = space->write_error;
	return !errno || errno == ESRCH; /* That means that it has been killed. */
}

void space_catch_up(struct space *space)
{
	ARRAY_FOREACH(image, space->images) {
		const struct cover_binary *binary = image->binary;
		for (uint64_t last_page = UINT64_MAX;
		     image->known_reached < binary->reached.count;) {
			size_t site = binary->reached.items[image->known_reached++];
			uint64_t page = align_down(binary->sites.items[site].elf_addr, PAGE_SIZE);
			if (page != last_page)
				clear_page_of(space, image, page);
			last_page = page;
		}
	}
}

void space_release(struct space *space)
{
	space->is_released = true;
	space->write_error = 0;
	ARRAY_FOREACH(image, space->images) {
		change_image(space, image, CLEAR_ALL);
		ARRAY_FOREACH(hook, image->binary->hooks.hooks)
			space_write(space, image->bias + hook->trap_addr, &hook->disarmed, 1);
	}
}

static struct trap take_trap(struct space *space, struct image *image, uint64_t elf_addr)
{
	struct cover_binary *binary = image->binary;
	struct trap trap = { 0 };
	ARRAY_FOREACH(hook, binary->hooks.hooks)
		if (hook->trap_addr == elf_addr)
			trap = (struct trap){ image, hook, false };
	size_t index = binary_site_from(binary, elf_addr);
	if (index == binary->sites.count || binary->sites.items[index].elf_addr != elf_addr)
		return trap;

	bool is_up_to_date = image->known_reached == binary->reached.count;
	trap.image = image;
	trap.is_stale = binary->sites.items[index].was_reached;
	if (trap.is_stale) {
		uint8_t byte = 0;
		space_read(space, image->bias + elf_addr, &byte, 1);
		trap.is_stale =
			byte != TRAP_BYTE || binary->sites.items[index].original == TRAP_BYTE;
	}
	binary_reach(binary, index);
	clear_page_of(space, image, elf_addr);
	if (is_up_to_date)
		image->known_reached = binary->reached.count;
	return trap;
}

struct trap space_take_trap(struct space *space, uint64_t runtime_addr)
{
	struct trap trap = { 0 };
	for (size_t i = 0; i < space->images.count && !trap.image; i++) {
		struct image *image = &space->images.items[i];
		trap = take_trap(space, image, runtime_addr - image->bias);
	}
	return trap;
}

uint64_t space_system_call_address(const struct space *space)
{
	ARRAY_FOREACH(image, space->images)
		if (image->binary->hooks.system_call_addr)
			return image->bias + image->binary->hooks.system_call_addr;
	return 0;
}
