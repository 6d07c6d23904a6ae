#include "symbolize/search/mini_debug.h"
#include "common/cleanup.h"
#include "symbolize/elf/problem.h"

#include <lzma.h>
#include <sys/mman.h>

/* Bounds the output, and the decoder's memory. Real tables take a few megabytes. */
enum { MAX_UNPACKED_SIZE = 512 << 20 };

static bool unpack_to(int fd, struct elf_bytes packed)
{
	AUTO(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret state = lzma_stream_decoder(&stream, MAX_UNPACKED_SIZE, 0);
	stream.next_in = packed.data;
	stream.avail_in = packed.size;
	while (state == LZMA_OK && stream.total_out < MAX_UNPACKED_SIZE) {
		uint8_t block[64 * 1024];
		stream.next_out = block;
		stream.avail_out = sizeof block;
		state = lzma_code(&stream, LZMA_FINISH);
		ssize_t size = stream.next_out - block;
		if (write(fd, block, size) != size)
			return false;
	}
	return state == LZMA_STREAM_END;
}

struct elf_file *mini_debug_open(const struct elf_file *program, struct error *problem)
{
	struct elf_bytes packed = elf_file_section_bytes(program, ".gnu_debugdata");
	if (!packed.size)
		return NULL;
	AUTO_CLOSE int fd = memfd_create("mini-debug-info", MFD_CLOEXEC);
	struct elf_file *file = NULL;
	struct error err;
	if (fd >= 0 && unpack_to(fd, packed))
		file = elf_file_adopt(take_fd(&fd), program->path, &err);
	if (!file)
		NOTE_PROBLEM(problem, "cannot unpack the MiniDebugInfo of %s", program->path);
	return file;
}
