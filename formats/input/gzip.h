/* formats/input/gzip.h: gzip data in memory, packed and unpacked a piece at a time. */
#pragma once
#include "common/file.h"

struct gzip_writer;

struct gzip_writer *gzip_writer_create(void);
void gzip_write(struct gzip_writer *writer, const void *bytes, size_t size);
/* Frees the writer and returns its one member, whose data the caller frees. */
struct bytes gzip_writer_finish(struct gzip_writer *writer);

struct gzip_reader;

/* Borrows `content`, which is under 4 GiB. What is not gzip is passed on as it is. */
struct gzip_reader *gzip_reader_create(struct bytes content);
void gzip_reader_free(struct gzip_reader *reader);
/* Shows the next `wanted` bytes or more, or all that remain if they are fewer. The view lasts until
 * the next peek. Fails beyond the limit on a file's size. */
MUST_CHECK bool gzip_peek(struct gzip_reader *reader, size_t wanted, struct bytes *view,
			  struct error *err);
/* Moves past `size` of the bytes that the last peek showed. */
void gzip_consume(struct gzip_reader *reader, size_t size);

/* All of a small, sound file of one member, for the caller to free; else no data. That is quicker
 * than a reader, which tells what is wrong and keeps a large file out of memory. */
struct bytes gzip_unpack_small(struct bytes content);

/* Unpacks as much as fits from the start of a file, and returns how much that was. */
size_t gzip_unpack_start(struct bytes start, uint8_t *out, size_t room);

/* Unpacks all of `content` and keeps none of it: far quicker than a parser finds it cut or huge. */
MUST_CHECK bool gzip_check(struct bytes content, struct error *err);

/* For `AUTO(gzip_reader_release) struct gzip_reader *reader`. */
static inline void gzip_reader_release(struct gzip_reader **reader)
{
	gzip_reader_free(*reader);
}
