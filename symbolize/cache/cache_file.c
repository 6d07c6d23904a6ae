#include "symbolize/cache/cache_file.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/key_set.h"
#include "common/version.h"
#include "symbolize/cache/cache_folder.h"
#include "symbolize/cache/frame_page.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/uio.h>

/* Raise the number with any change to the layout of pages, or to how functions are named. */
#define CACHE_VERSION SLEEPY_VERSION " 3"

enum {
	LEAST_DEBUG_SIZE = 256 << 10, /* Less is read in a few milliseconds. */
	LARGEST_SUMMED = 32 << 20,    /* To read more would take longer than all the lookups. */
	LONGEST_BUILD_ID = 64,
};

/* Comes before each page. Both checksums start from the file's key. */
struct record {
	uint64_t start;
	uint64_t size;
	uint32_t page_crc;
	uint32_t record_crc; /* Of the members above. */
};

struct slot {
	struct record record; /* A size of 0 means that there is no page. */
	off_t at;
	void *page; /* Once it has been read. */
};

struct cache_file {
	char *name;
	uint32_t key;
	int fd;	   /* -1 while there is no file. */
	off_t end; /* Of the records that are whole. */
	bool is_writing;
	struct key_set starts;
	ARRAY(struct slot) slots; /* One for each of those. */
};

static uint64_t hash_of_file(uint64_t hash, const struct elf_file *file)
{
	const struct stat *status = &file->status;
	uint64_t content[] = { file->size, file->size <= LARGEST_SUMMED ? elf_file_crc(file) : 0 };
	uint64_t place[] = { status->st_dev, status->st_ino, timespec_ns(status->st_mtim),
			     timespec_ns(status->st_ctim) };
	hash = hash_bytes(hash, content, sizeof content);
	return file->size <= LARGEST_SUMMED ? hash : hash_bytes(hash, place, sizeof place);
}

static struct slot *slot_at(const struct cache_file *cache, uint64_t start)
{
	uint32_t number;
	return key_set_find(&cache->starts, &start, sizeof start, &number)
		       ? &cache->slots.items[number]
		       : NULL;
}

static uint32_t crc_of_record(const struct cache_file *cache, const struct record *record)
{
	return libdeflate_crc32(cache->key, record, offsetof(struct record, record_crc));
}

/* A later copy of a page replaces a damaged one. */
static void note_record(struct cache_file *cache, struct record record)
{
	struct key key = key_set_add(&cache->starts, &record.start, sizeof record.start);
	if (key.number >= cache->slots.count)
		ARRAY_PUSH(cache->slots, (struct slot){ 0 });
	cache->slots.items[key.number].record = record;
	cache->slots.items[key.number].at = cache->end + (off_t)sizeof record;
	cache->end += (off_t)(sizeof record + record.size);
}

static void read_records(struct cache_file *cache)
{
	struct stat file;
	if (fstat(cache->fd, &file) < 0)
		return;
	uint64_t size = MIN(file.st_size, CACHE_FILE_LIMIT);
	struct record record;
	while (pread(cache->fd, &record, sizeof record, cache->end) == sizeof record &&
	       record.record_crc == crc_of_record(cache, &record) && record.size <= size &&
	       cache->end + sizeof record + record.size <= size)
		note_record(cache, record);
}

struct cache_file *cache_file_open(const struct debug_info *info)
{
	struct debug_files files = debug_info_files(info);
	struct elf_bytes id = files.program->build_id;
	if (!files.dwarf || files.dwarf->size < LEAST_DEBUG_SIZE || !id.size ||
	    id.size > LONGEST_BUILD_ID || !cache_is_wanted())
		return NULL;
	/* The size tells a program from an image of it, which has no names for its stubs. */
	uint64_t hash = hash_bytes(files.program->size, CACHE_VERSION, sizeof CACHE_VERSION);
	hash = hash_of_file(hash, files.dwarf);
	if (files.supplement)
		hash = hash_of_file(hash, files.supplement);

	struct cache_file *cache = xcalloc(1, sizeof *cache);
	AUTO_FREE char *hex = build_id_as_hex(id);
	cache->name = xasprintf("%s-%016" PRIx64, hex, hash);
	cache->key = libdeflate_crc32(0, cache->name, strlen(cache->name));
	cache->fd = cache_folder_open_file(cache->name, O_RDONLY);
	read_records(cache);
	return cache;
}

void cache_file_close(struct cache_file *cache)
{
	if (!cache)
		return;
	ARRAY_FOREACH(slot, cache->slots)
		free(slot->page);
	free(cache->slots.items);
	key_set_free(&cache->starts);
	close_fd(&cache->fd);
	free(cache->name);
	free(cache);
}

bool cache_file_is_empty(const struct cache_file *cache)
{
	return cache->slots.count == 0;
}

bool cache_file_has(const struct cache_file *cache, uint64_t start)
{
	const struct slot *slot = slot_at(cache, start);
	return slot && (slot->page || slot->record.size);
}

const void *cache_file_get(struct cache_file *cache, uint64_t start)
{
	struct slot *slot = slot_at(cache, start);
	if (!slot || slot->page || !slot->record.size)
		return slot ? slot->page : NULL;
	size_t size = slot->record.size;
	AUTO_FREE void *page = xreallocarray(NULL, size, 1);
	if (pread(cache->fd, page, size, slot->at) == (ssize_t)size &&
	    libdeflate_crc32(cache->key, page, size) == slot->record.page_crc &&
	    frame_page_is_valid(page, size))
		slot->page = TAKE(page);
	else
		slot->record.size = 0;
	return slot->page;
}

/* The file may have been deleted and made anew since it was read. */
static bool is_same_file(int fd, int other)
{
	struct stat a, b;
	return fstat(fd, &a) == 0 && fstat(other, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

bool cache_file_start_writing(struct cache_file *cache)
{
	if (cache->is_writing)
		return true;
	AUTO_CLOSE int fd = cache_folder_open_file(cache->name, O_RDWR | O_CREAT);
	if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0)
		return false;
	if (!is_same_file(fd, cache->fd) || lseek(fd, 0, SEEK_END) < cache->end) {
		cache->end = 0;
		ARRAY_FOREACH(slot, cache->slots)
			slot->record.size = 0;
	}
	close_fd(&cache->fd);
	cache->fd = take_fd(&fd);
	cache->is_writing = true;
	read_records(cache);
	return ftruncate(cache->fd, cache->end) == 0; /* Drops what a killed writer left. */
}

bool cache_file_add(struct cache_file *cache, uint64_t start, const void *page, size_t size)
{
	struct record record = { start, size, libdeflate_crc32(cache->key, page, size), 0 };
	record.record_crc = crc_of_record(cache, &record);
	struct iovec parts[] = { { &record, sizeof record }, { (void *)page, size } };
	struct rlimit limit; /* To exceed it is fatal. */
	if (getrlimit(RLIMIT_FSIZE, &limit) < 0 ||
	    cache->end + sizeof record + size > MIN(limit.rlim_cur, CACHE_FILE_LIMIT) ||
	    pwritev(cache->fd, parts, COUNT_OF(parts), cache->end) !=
		    (ssize_t)(sizeof record + size))
		return false;
	note_record(cache, record);
	return true;
}

void cache_file_stop_writing(struct cache_file *cache)
{
	if (cache->is_writing)
		flock(cache->fd, LOCK_UN);
	cache->is_writing = false;
}
