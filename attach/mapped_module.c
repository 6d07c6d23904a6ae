#include "attach/mapped_module.h"

#include "attach/process_facts.h"
#include "common/cleanup.h"
#include "common/os/procfs.h"
#include "common/protocol/module_identity.h"
#include "common/text.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { MAX_SEGMENTS = 256, MAX_NOTES_SIZE = 4096 };
#define DELETED " (deleted)"
#define LINE_BREAK "\\012"

struct segments {
	size_t count;
	Elf64_Phdr items[MAX_SEGMENTS];
};

static bool read_memory(const struct layout *layout, uint64_t address, void *out, size_t size)
{
	return pread(layout->memory_fd, out, size, (off_t)address) == (ssize_t)size;
}

static bool read_segments(const struct layout *layout, uint64_t address, struct segments *segments)
{
	Elf64_Ehdr header;
	if (!read_memory(layout, address, &header, sizeof header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phnum > MAX_SEGMENTS)
		return false;
	segments->count = header.e_phnum;
	return read_memory(layout, address + header.e_phoff, segments->items,
			   segments->count * sizeof *segments->items);
}

static bool is_code(const Elf64_Phdr *segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

static bool find_bias(const struct segments *segments, const struct code_mapping *mapping,
		      uint64_t *bias)
{
	for (size_t i = 0; i < segments->count; i++) {
		const Elf64_Phdr *segment = &segments->items[i];
		if (is_code(segment) &&
		    mapping->offset >= align_down(segment->p_offset, (uint64_t)getpagesize()) &&
		    mapping->offset < segment->p_offset + segment->p_filesz) {
			*bias = mapping->region.start - mapping->offset -
				(segment->p_vaddr - segment->p_offset);
			return true;
		}
	}
	return false;
}

static void take_segment(const struct layout *layout, const Elf64_Phdr *segment,
			 struct wire_module *module)
{
	uint64_t start = module->bias + segment->p_vaddr;
	uint8_t notes[MAX_NOTES_SIZE];
	size_t size = MIN(segment->p_filesz, sizeof notes);
	if (segment->p_type == PT_NOTE && !module->build_id_size &&
	    read_memory(layout, start, notes, size))
		module->build_id_size =
			build_id_from_notes(notes, size, segment->p_align, module->build_id);
	module_take_segment(module, segment);
}

static void copy_path(char *to, const char *from)
{
	size_t length = strlen(from) - (text_ends_with(from, DELETED) ? strlen(DELETED) : 0);
	for (const char *end = from + length; from < end; to++) {
		bool is_break = text_starts_with(from, LINE_BREAK);
		*to = is_break ? '\n' : *from;
		from += is_break ? strlen(LINE_BREAK) : 1;
	}
}

static bool is_program(int pid, const char *path)
{
	AUTO_FREE char *target = process_executable(pid);
	return text_starts_with(target, path) &&
	       (!target[strlen(path)] || strcmp(target + strlen(path), DELETED) == 0);
}

static unsigned flags_of(int pid, const char *path)
{
	if (path[0] == '[')
		return WIRE_MODULE_VDSO;
	if (text_starts_with(text_base_name(path), "libsleepy.so"))
		return WIRE_MODULE_SAMPLER;
	return is_program(pid, path) ? WIRE_MODULE_PROGRAM : 0;
}

/* Only root may open the very file that is mapped, unless it is the program. */
static int open_mapped_file(int pid, const struct code_mapping *mapping,
			    const struct wire_module *module)
{
	AUTO_FREE char *name = xasprintf("map_files/%" PRIx64 "-%" PRIx64, mapping->region.start,
					 mapping->region.end);
	return procfs_open(pid, module->header.flags & WIRE_MODULE_PROGRAM ? "exe" : name);
}

static uint64_t identify(int pid, const struct wire_module *module, int file, bool is_deleted)
{
	if (module->build_id_size)
		return identity_from_build_id(module->build_id, module->build_id_size);
	struct stat status;
	AUTO_FREE char *in_its_root =
		xasprintf("/proc/%d/root%s", procfs_live_thread(pid), module->path);
	if (fstat(file, &status) == 0 ||
	    (!is_deleted && (stat(in_its_root, &status) == 0 || stat(module->path, &status) == 0)))
		return identity_from_file(&status);
	return hash_bytes(module->end, module->path, strlen(module->path));
}

static void describe(const struct layout *layout, const struct segments *segments, uint64_t bias,
		     const struct code_mapping *mapping, const char *path,
		     struct mapped_module *out)
{
	size_t size = align_up(sizeof *out->record + strlen(path) + 1, WIRE_ALIGNMENT);
	struct wire_module *module = xcalloc(1, size);
	copy_path(module->path, path);
	module->header = (struct wire_header){ .size = size,
					       .type = WIRE_MODULE,
					       .flags = flags_of(layout->pid, module->path) };
	module->header.flags |= module_may_vanish(module) ? WIRE_MODULE_MAY_VANISH : 0;
	module->bias = bias;
	for (size_t i = 0; i < segments->count; i++)
		take_segment(layout, &segments->items[i], module);

	bool is_deleted = text_ends_with(path, DELETED);
	AUTO_CLOSE int file = open_mapped_file(layout->pid, mapping, module);
	module->identity = identify(layout->pid, module, file, is_deleted);
	*out = (struct mapped_module){ module, is_deleted ? take_fd(&file) : -1 };
}

bool mapped_module_read(const struct layout *layout, const struct code_mapping *mapping,
			uint64_t header, const char *path, struct mapped_module *out)
{
	struct segments segments;
	uint64_t bias;
	if (strlen(path) >= PATH_MAX || !read_segments(layout, header, &segments) ||
	    !find_bias(&segments, mapping, &bias))
		return false;
	describe(layout, &segments, bias, mapping, path, out);
	return true;
}

bool mapped_module_read_moved(const struct layout *layout, const struct code_mapping *mapping,
			      uint64_t header, const char *path, struct mapped_module *out)
{
	struct segments segments;
	if (strlen(path) >= PATH_MAX || !read_segments(layout, header, &segments))
		return false;
	const Elf64_Phdr *first = NULL;
	for (const Elf64_Phdr *segment = segments.items; segment < segments.items + segments.count;
	     segment++) {
		first = first ?: segment->p_type == PT_LOAD ? segment : NULL;
		uint64_t bias = first ? header - (first->p_vaddr - first->p_offset) : 0,
			 start = bias + segment->p_vaddr;
		if (is_code(segment) && start < mapping->region.end &&
		    mapping->region.start < start + segment->p_memsz) {
			/* That memory is not the file, so it must not be opened as such. */
			describe(layout, &segments, bias,
				 &(struct code_mapping){ .region = { header, header } }, path, out);
			return true;
		}
	}
	return false;
}

void mapped_module_free(struct mapped_module *module)
{
	free(module->record);
	close_fd(&module->file);
}
