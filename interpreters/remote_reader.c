#include "interpreters/remote_reader.h"

#include "common/numbers.h"

#include <string.h>
#include <unistd.h>

static const uint8_t *page_at(struct remote_reader *remote, uint64_t start)
{
	size_t place = start / REMOTE_PAGE_BYTES % REMOTE_PAGES;
	if (start && remote->addresses[place] != start)
		remote->addresses[place] =
			pread(remote->memory_fd, remote->pages[place], REMOTE_PAGE_BYTES,
			      (off_t)start) == REMOTE_PAGE_BYTES
				? start
				: 0;
	return start && remote->addresses[place] ? remote->pages[place] : NULL;
}

static bool read_remote(struct script_reader *reader, uint64_t address, void *out, size_t size)
{
	while (size) {
		size_t inside = address % REMOTE_PAGE_BYTES,
		       part = MIN(size, REMOTE_PAGE_BYTES - inside);
		const uint8_t *page = page_at((struct remote_reader *)reader, address - inside);
		if (!page)
			return false;
		out = mempcpy(out, page + inside, part);
		address += part;
		size -= part;
	}
	return true;
}

struct script_reader *remote_reader_start(struct remote_reader *remote, int memory_fd,
					  struct script_reader rest)
{
	remote->reader = rest;
	remote->reader.read = remote->reader.read_held = read_remote;
	remote->memory_fd = memory_fd;
	memset(remote->addresses, 0, sizeof remote->addresses);
	return &remote->reader;
}
