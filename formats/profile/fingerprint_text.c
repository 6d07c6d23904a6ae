#include "formats/profile/fingerprint_text.h"

#include "common/cleanup.h"
#include "common/text.h"
#include "formats/profile/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <zlib.h>

enum { SLOT_BITS = 3, SLOTS = LINE_SKETCH_BITS / SLOT_BITS, SLOT_VALUES = 1 << SLOT_BITS };

static const char spaces[] = " \t\r\f\v";

/* Files in /proc claim to be regular and empty, and reading some of them never ends. */
static bool is_source(const struct stat *status)
{
	return S_ISREG(status->st_mode) && status->st_size > 0 &&
	       status->st_size <= SOURCE_LIMIT_MIB * MIB;
}

static void split_lines(struct source_text *text, size_t size)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	char *line = text->content, *end = line + size;
	if (text_starts_with(line, byte_order_mark))
		line += strlen(byte_order_mark);
	while (line < end) {
		char *stop = memchr(line, '\n', end - line) ?: end;
		*stop = '\0';
		if (stop > line && stop[-1] == '\r')
			stop[-1] = '\0';
		ARRAY_PUSH(text->lines, line);
		line = stop + 1;
	}
}

bool source_text_read(const char *path, struct source_text *out)
{
	struct stat status;
	/* Merely opening a device can have effects. */
	if (stat(path, &status) < 0 || !is_source(&status))
		return false;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (fd < 0 || fstat(fd, &status) < 0 || !is_source(&status))
		return false;

	size_t size = status.st_size;
	AUTO_FREE char *content = xcalloc(size + 1, 1);
	for (size_t done = 0; done < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(read(fd, content + done, size - done));
		if (count <= 0)
			return false;
		done += count;
	}
	uint64_t digest = (uint64_t)size << 32 | crc32(0, (const Bytef *)content, size);
	*out = (struct source_text){ .content = TAKE(content), .digest = digest, .status = status };
	split_lines(out, size);
	return true;
}

void source_text_free(struct source_text *text)
{
	free(text->content);
	free(text->lines.items);
	*text = (struct source_text){ 0 };
}

bool line_is_blank(const char *text)
{
	return text[strspn(text, spaces)] == '\0';
}

uint32_t line_hash(const char *text)
{
	uLong hash = 0;
	for (size_t size; *(text += strspn(text, spaces)); text += size) {
		size = strcspn(text, spaces);
		hash = crc32(hash, (const Bytef *)text, size);
	}
	return hash & ((1 << LINE_HASH_BITS) - 1);
}

static bool is_in_word(uint8_t byte)
{
	return byte >= 0x80 || byte == '_' || (byte >= '0' && byte <= '9') ||
	       (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

/* CRCs with different seeds would all rank the words alike; this mixes them apart. */
static uint32_t hash_for_slot(uint32_t word, uint32_t slot)
{
	uint64_t mixed = ((uint64_t)slot << 32 | word) * UINT64_C(0x9e3779b97f4a7c15);
	return (mixed ^ mixed >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

/* MinHash: each slot ranks the words in an order of its own, and keeps a few bits of the first. */
uint64_t line_sketch(const char *text)
{
	uint32_t least[SLOTS];
	memset(least, 0xff, sizeof least);
	while (*text) {
		size_t size = 0;
		while (is_in_word(text[size]))
			size++;
		uint32_t word = size ? crc32(0, (const Bytef *)text, size) : 0;
		for (uint32_t slot = 0; size && slot < SLOTS; slot++)
			least[slot] = MIN(least[slot], hash_for_slot(word, slot));
		text += MAX(size, 1);
	}
	uint64_t sketch = 0;
	for (size_t slot = 0; slot < SLOTS; slot++)
		sketch = sketch << SLOT_BITS | least[slot] % SLOT_VALUES;
	return sketch;
}

double sketch_likeness(uint64_t left, uint64_t right)
{
	const double by_chance = 1.0 / SLOT_VALUES;
	double equal = 0;
	for (size_t slot = 0; slot < SLOTS; slot++)
		equal += ((left ^ right) >> slot * SLOT_BITS) % SLOT_VALUES == 0;
	return MAX(equal / SLOTS - by_chance, 0) / (1 - by_chance);
}
