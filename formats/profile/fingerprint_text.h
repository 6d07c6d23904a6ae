/* formats/profile/fingerprint_text.h: a source file's lines, and their hashes. Profiles store these
 * hashes, so a change to any of them needs a new version of the comment. */
#pragma once
#include "common/memory.h"

#include <sys/stat.h>

enum {
	SOURCE_LIMIT_MIB = 16, /* SQLite as one file has 9. */
	LINE_HASH_BITS = 18,
	LINE_SKETCH_BITS = 48,
};

struct source_text {
	char *content;
	ARRAY(const char *) lines; /* Without their line ends. Line 1 is at index 0. */
	uint64_t digest;
	struct stat status;
};

/* False unless `path` is a regular file within the limit. Never waits for a FIFO or a device. */
MUST_CHECK bool source_text_read(const char *path, struct source_text *out);
void source_text_free(struct source_text *text);

bool line_is_blank(const char *text);
uint32_t line_hash(const char *text);
/* Lines that share most of their words share most of their sketch. */
uint64_t line_sketch(const char *text);
/* Estimates the share of their words that two lines have in common, from 0 to 1. */
double sketch_likeness(uint64_t left, uint64_t right);
