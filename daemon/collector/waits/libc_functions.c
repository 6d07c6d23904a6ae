#include "daemon/collector/waits/libc_functions.h"

#include "common/text.h"
#include "symbolize/elf/dynamic_symbols.h"

#include <fcntl.h>
#include <fnmatch.h>

enum { LIBRARIES_KEPT = 8 };

static const struct {
	const char *glob;
	enum libc_function function;
} exports[] = {
	{ "pthread_mutex_*lock", LIBC_MUTEX },
	{ "pthread_rwlock_*lock", LIBC_RWLOCK },
	{ "pthread_cond_*wait", LIBC_CONDITION },
	{ "pthread_barrier_wait", LIBC_BARRIER },
	{ "*alloc", LIBC_MALLOC },
	{ "free", LIBC_MALLOC },
	{ "syscall", LIBC_SYSCALL },
};

struct extent {
	uint64_t start, size;
	enum libc_function function;
};

struct library {
	uint64_t serial; /* Its binary's, plus 1. */
	ARRAY(struct extent) extents;
};

static void read_exports(struct library *library, struct binary *binary)
{
	struct error ignored; /* The symbolizer tells of a damaged file. */
	int fd = binary_is_intact(binary) ? fcntl(binary->fd, F_DUPFD_CLOEXEC, 0) : -1;
	struct elf_file *file = fd < 0 ? NULL : elf_file_adopt(fd, binary->path, &ignored);
	struct elf_symbols table = file ? dynamic_symbols_find(file) : (struct elf_symbols){ 0 };
	GElf_Sym entry;
	for (int i = 1; gelf_getsym(table.symbols, i, &entry); i++) {
		const char *name = string_in_table(table.strings, entry.st_name);
		for (size_t known = 0; name && known < COUNT_OF(exports); known++)
			if ((*exports[known].glob == '*' || *exports[known].glob == *name) &&
			    fnmatch(exports[known].glob, name, 0) == 0)
				ARRAY_PUSH(library->extents,
					   (struct extent){ entry.st_value, entry.st_size,
							    exports[known].function });
	}
	elf_file_close(file);
}

static const struct library *library_of(struct binary *binary)
{
	static struct library libraries[LIBRARIES_KEPT];
	static size_t next;
	for (size_t i = 0; i < LIBRARIES_KEPT; i++)
		if (libraries[i].serial == binary->serial + 1)
			return &libraries[i];
	struct library *library = &libraries[next++ % LIBRARIES_KEPT];
	library->serial = binary->serial + 1;
	library->extents.count = 0;
	read_exports(library, binary);
	return library;
}

static bool is_in_libc(const struct frame *frame)
{
	const char *name = frame->kind == FRAME_NATIVE ? text_base_name(frame->binary->path) : "";
	return text_starts_with(name, "libc.so") || text_starts_with(name, "libc-2.") ||
	       text_starts_with(name, "libpthread");
}

/* The innermost counts, as a wait on a condition ends by taking its mutex. */
enum libc_function libc_function_of(const struct stack *stack)
{
	size_t level = 0;
	for (; level < stack->depth && is_in_libc(stack->frames[level]); level++) {
		const struct frame *frame = stack->frames[level];
		const struct library *library = library_of(frame->binary);
		ARRAY_FOREACH(extent, library->extents)
			if (frame->address - extent->start < extent->size)
				return extent->function;
	}
	bool is_cut_short = level < stack->depth && stack->frames[level]->kind == FRAME_MARKER;
	return level && !is_cut_short ? LIBC_INNER : LIBC_NONE;
}
