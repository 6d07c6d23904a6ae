#include "formats/input/gzip.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "formats/profile/limits.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
	PIECE_SIZE = 64 * 1024,
	SMALL_SIZE = 16 * MIB,		   /* Unpacked. */
	GZIP_WINDOW_BITS = MAX_WBITS + 16, /* The 16 asks zlib for gzip's framing. */
	MEMORY_LEVEL = 8,		   /* zlib's default. */
	COMPRESSION_LEVEL = 3, /* A program's exit waits for its profile, so speed comes first. */
};

struct gzip_writer {
	z_stream stream;
	ARRAY(uint8_t) pending, packed;
};

struct gzip_reader {
	z_stream stream;
	bool at_end;
	struct bytes unread; /* Within the content if that is plain, or else within `unpacked`. */
	uint8_t *unpacked;
	size_t capacity, unpacked_size;
};

/* With this allocator, setting up a stream cannot fail. */
static void *allocate(void *context, unsigned count, unsigned size)
{
	(void)context;
	return xreallocarray(NULL, count, size);
}

struct gzip_writer *gzip_writer_create(void)
{
	struct gzip_writer *writer = xcalloc(1, sizeof *writer);
	writer->stream.zalloc = allocate;
	deflateInit2(&writer->stream, COMPRESSION_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
		     Z_DEFAULT_STRATEGY);
	return writer;
}

static void pack_pending(struct gzip_writer *writer, int flush)
{
	z_stream *stream = &writer->stream;
	stream->next_in = writer->pending.items;
	stream->avail_in = writer->pending.count;
	do {
		writer->packed.items =
			array_make_room(writer->packed.items, &writer->packed.capacity,
					writer->packed.count + PIECE_SIZE, 1);
		stream->next_out = writer->packed.items + writer->packed.count;
		stream->avail_out = PIECE_SIZE;
		deflate(stream, flush);
		writer->packed.count += PIECE_SIZE - stream->avail_out;
	} while (stream->avail_out == 0);
	writer->pending.count = 0;
}

void gzip_write(struct gzip_writer *writer, const void *bytes, size_t size)
{
	if (size == 0)
		return;
	writer->pending.items = array_make_room(writer->pending.items, &writer->pending.capacity,
						writer->pending.count + size, 1);
	memcpy(writer->pending.items + writer->pending.count, bytes, size);
	writer->pending.count += size;
	if (writer->pending.count >= PIECE_SIZE)
		pack_pending(writer, Z_NO_FLUSH);
}

struct bytes gzip_writer_finish(struct gzip_writer *writer)
{
	pack_pending(writer, Z_FINISH);
	struct bytes packed = { writer->packed.items, writer->packed.count };
	deflateEnd(&writer->stream);
	free(writer->pending.items);
	free(writer);
	return packed;
}

static bool is_gzip(struct bytes content)
{
	return content.size >= 2 && memcmp(content.data, "\x1f\x8b", 2) == 0;
}

size_t gzip_unpack_start(struct bytes start, uint8_t *out, size_t room)
{
	z_stream stream = {
		.next_in = start.data, .avail_in = start.size, .avail_out = room, .zalloc = allocate
	};
	stream.next_out = out;
	inflateInit2(&stream, GZIP_WINDOW_BITS);
	inflate(&stream, Z_SYNC_FLUSH);
	inflateEnd(&stream);
	return room - stream.avail_out;
}

struct bytes gzip_unpack_small(struct bytes content)
{
	uint32_t size; /* A member ends with it. */
	if (!is_gzip(content) || content.size < sizeof size)
		return (struct bytes){ 0 };
	memcpy(&size, content.data + content.size - sizeof size, sizeof size);
	size = le32toh(size);
	struct libdeflate_decompressor *decompressor =
		size <= SMALL_SIZE ? libdeflate_alloc_decompressor() : NULL;
	if (!decompressor)
		return (struct bytes){ 0 };
	AUTO_FREE uint8_t *data = xreallocarray(NULL, size, 1);
	size_t used;
	bool is_whole =
		libdeflate_gzip_decompress_ex(decompressor, content.data, content.size, data, size,
					      &used, NULL) == LIBDEFLATE_SUCCESS &&
		used == content.size;
	libdeflate_free_decompressor(decompressor);
	return is_whole ? (struct bytes){ TAKE(data), size } : (struct bytes){ 0 };
}

struct gzip_reader *gzip_reader_create(struct bytes content)
{
	struct gzip_reader *reader = xcalloc(1, sizeof *reader);
	if (!is_gzip(content)) {
		reader->unread = content;
		reader->at_end = true;
		return reader;
	}
	reader->stream =
		(z_stream){ .next_in = content.data, .avail_in = content.size, .zalloc = allocate };
	inflateInit2(&reader->stream, GZIP_WINDOW_BITS);
	reader->unread.data = reader->unpacked =
		array_make_room(NULL, &reader->capacity, PIECE_SIZE, 1);
	return reader;
}

void gzip_reader_free(struct gzip_reader *reader)
{
	if (reader->unpacked)
		inflateEnd(&reader->stream);
	free(reader->unpacked);
	free(reader);
}

static bool unpack_piece(struct gzip_reader *reader, struct error *err)
{
	struct bytes *unread = &reader->unread;
	if (unread->data != reader->unpacked)
		memmove(reader->unpacked, unread->data, unread->size);
	unread->data = reader->unpacked =
		array_make_room(reader->unpacked, &reader->capacity, unread->size + PIECE_SIZE, 1);

	z_stream *stream = &reader->stream;
	stream->next_out = unread->data + unread->size;
	stream->avail_out = PIECE_SIZE;
	int status = inflate(stream, Z_NO_FLUSH);
	unread->size += PIECE_SIZE - stream->avail_out;
	reader->unpacked_size += PIECE_SIZE - stream->avail_out;

	if (reader->unpacked_size > LIMIT_FILE_MIB * MIB)
		return error_set(err, "unpacks to more than the limit of %d MiB", LIMIT_FILE_MIB);
	if (status == Z_BUF_ERROR)
		return error_set(err, "the file is cut short: its gzip data has no end");
	if (status != Z_OK && status != Z_STREAM_END)
		return error_set(err, "damaged gzip data: %s",
				 stream->msg ? stream->msg : zError(status));
	if (status == Z_STREAM_END && stream->avail_in > 0)
		inflateReset(stream); /* Another member follows. */
	else if (status == Z_STREAM_END)
		reader->at_end = true;
	return true;
}

bool gzip_peek(struct gzip_reader *reader, size_t wanted, struct bytes *view, struct error *err)
{
	while (reader->unread.size < wanted && !reader->at_end)
		if (!unpack_piece(reader, err))
			return false;
	*view = reader->unread;
	return true;
}

void gzip_consume(struct gzip_reader *reader, size_t size)
{
	reader->unread.data += size;
	reader->unread.size -= size;
}

bool gzip_check(struct bytes content, struct error *err)
{
	AUTO(gzip_reader_release) struct gzip_reader *reader = gzip_reader_create(content);
	for (struct bytes view; gzip_peek(reader, 1, &view, err); gzip_consume(reader, view.size))
		if (view.size == 0)
			return true;
	return false;
}
