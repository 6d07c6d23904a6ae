/* The counters of the exact modes: pieces to write into an empty table, and then a client. */
#include "common/protocol/call_table.h"
#include "tests/fuzz/client.h"

// clang-format off
#define PART(member, entry) { offsetof(struct call_table, member), sizeof(entry) }
// clang-format on

static const struct {
	size_t offset, entry_size;
} parts[] = {
	PART(header, char),
	PART(filter, char),
	PART(threads, struct call_thread),
	PART(probes, struct call_probe),
	PART(names, char),
	PART(paths, struct call_path),
};

/* Counts between this and their limits would only add empty entries, and slow the run. */
enum { USEFUL_COUNT = 300 };

static void shorten(uint32_t *count, uint32_t limit)
{
	if (*count <= limit)
		*count %= USEFUL_COUNT;
}

void fuzz(struct bytes input)
{
	AUTO_CLOSE int table = file_of((struct bytes){ input.data, 0 });
	REQUIRE(ftruncate(table, sizeof(struct call_table)) == 0);
	for (size_t pieces = take_number(&input, 1); pieces > 0 && input.size; pieces--) {
		size_t part = take_number(&input, 1) % COUNT_OF(parts);
		off_t at = parts[part].offset + take_number(&input, 1) * parts[part].entry_size;
		uint8_t piece[UINT8_MAX];
		ssize_t size = take_number(&input, 1);
		take_bytes(&input, piece, size);
		REQUIRE(pwrite(table, piece, size, at) == size);
	}
	struct call_header header;
	REQUIRE(pread(table, &header, sizeof header, 0) == sizeof header);
	shorten(&header.path_count, CALL_MAX_PATHS);
	shorten(&header.thread_count, CALL_MAX_THREADS);
	header.probe_count %= USEFUL_COUNT; /* Beyond its limit, it counts as that. */
	REQUIRE(pwrite(table, &header, sizeof header, 0) == sizeof header);
	serve_client(input, table);
}
