/* A file of the symbol cache. Its first byte says which of the checksums are first put right. */
#include "symbolize/cache/cache_file.c" // NOLINT(bugprone-suspicious-include)
#include "tests/fuzz/fuzz.h"

enum { SIGN_PAGES = 1, SIGN_RECORDS = 2 };

static int stored;

/* These two stand in for symbolize/cache/cache_folder.c. */
bool cache_is_wanted(void)
{
	return true;
}

int cache_folder_open_file(const char *name, int flags)
{
	(void)name, (void)flags;
	return dup(stored);
}

static void sign(struct bytes file, unsigned which)
{
	struct record record;
	for (size_t at = 0; file.size - at >= sizeof record;) {
		memcpy(&record, file.data + at, sizeof record);
		size_t size = MIN(record.size, file.size - at - sizeof record);
		if (which & SIGN_PAGES)
			record.page_crc = libdeflate_crc32(0, file.data + at + sizeof record, size);
		if (which & SIGN_RECORDS)
			record.record_crc = crc_of_record(&(struct cache_file){ 0 }, &record);
		REQUIRE(pwrite(stored, &record, sizeof record, (off_t)at) == sizeof record);
		at += sizeof record + size;
	}
}

static struct cache_file *open_stored(void)
{
	struct cache_file *cache = xcalloc(1, sizeof *cache);
	cache->fd = dup(stored);
	read_records(cache);
	return cache;
}

/* Whatever else the file holds, the next process finds a page that is added to it. */
static void check_adding(const void *page, size_t size)
{
	struct cache_file *writer = open_stored();
	REQUIRE(cache_file_start_writing(writer) && cache_file_add(writer, 0, page, size));
	cache_file_close(writer);

	struct cache_file *reader = open_stored();
	const void *found = cache_file_get(reader, 0);
	REQUIRE(found && memcmp(found, page, size) == 0);
	cache_file_close(reader);
}

void fuzz(struct bytes input)
{
	unsigned which = take_number(&input, 1);
	stored = file_of(input);
	sign(input, which);

	struct cache_file *cache = open_stored();
	REQUIRE((size_t)cache->end <= input.size);
	const struct slot *valid = NULL;
	ARRAY_FOREACH(slot, cache->slots) {
		const void *page = cache_file_get(cache, slot->record.start);
		REQUIRE(cache_file_has(cache, slot->record.start) == (page != NULL));
		valid = page ? slot : valid;
	}
	if (valid)
		check_adding(valid->page, valid->record.size);
	cache_file_close(cache);
	close_fd(&stored);
}
