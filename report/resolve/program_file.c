#include "report/resolve/program_file.h"

#include "common/cleanup.h"
#include "unwind/rule_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { PAGE_SIZE = 4096 };

bool program_file_open(const char *path, struct program_file **out, struct error *err)
{
	/* The path may come from a profile, and merely opening a device can have effects. */
	struct stat status;
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(err, "%s: it is not a regular file", path);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return error_from_errno(err, errno, "cannot open %s", path);
	struct elf_image *image;
	if (!elf_image_open(fd, &image, err))
		return error_prefix(err, "%s", path);

	struct program_file *file = xcalloc(1, sizeof *file);
	*file = (struct program_file){ .path = xstrdup(path), .image = image, .fd = take_fd(&fd) };
	uint8_t id[WIRE_MAX_BUILD_ID];
	for (size_t i = 0, size = elf_image_build_id(image, id); i < size; i++)
		snprintf(file->build_id + 2 * i, 3, "%02x", id[i]);
	*out = file;
	return true;
}

void program_file_close(struct program_file *file)
{
	if (!file)
		return;
	rule_cache_free(file->rules);
	module_close(file->module);
	elf_image_close(file->image);
	close(file->fd);
	free(file->path);
	free(file);
}

bool program_file_has_id(const struct program_file *file, const char *build_id)
{
	/* perf pads short ids with zeros. */
	size_t length = strlen(file->build_id);
	return length && strncasecmp(build_id, file->build_id, length) == 0 &&
	       build_id[length + strspn(build_id + length, "0")] == '\0';
}

static uint64_t first_page(const struct elf_image *image)
{
	const Elf64_Phdr *segment;
	for (size_t i = 0; (segment = elf_image_segment(image, i)); i++)
		if (segment->p_type == PT_LOAD)
			return align_down(segment->p_vaddr, PAGE_SIZE);
	return 0;
}

/* What the address would be if it lay in this segment of code. */
static uint64_t place_in(const Elf64_Phdr *code, uint64_t base, const struct mapping *mapping,
			 uint64_t address)
{
	/* A program that is not position-independent runs at its own addresses. */
	if (base && address - code->p_vaddr < code->p_memsz)
		return address;
	uint64_t shift = code->p_vaddr - code->p_offset;
	if (address < mapping->start || address >= mapping->limit)
		return address + shift; /* The producer gave an offset in the file. */

	uint64_t inside = address - mapping->start;
	bool spans_image = mapping->file_offset == 0 &&
			   mapping->limit - mapping->start >= code->p_vaddr + code->p_memsz - base;
	if (spans_image)
		return base + inside;
	/* A detached debug file keeps the addresses of its segments, but not their offsets. */
	if (code->p_filesz < code->p_memsz)
		return align_down(code->p_vaddr, PAGE_SIZE) + inside;
	return mapping->file_offset + inside + shift;
}

bool program_file_elf_addr(const struct program_file *file, const struct mapping *mapping,
			   uint64_t address, uint64_t *elf_addr)
{
	uint64_t base = first_page(file->image);
	const Elf64_Phdr *segment;
	for (size_t i = 0; (segment = elf_image_segment(file->image, i)); i++) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		*elf_addr = place_in(segment, base, mapping, address);
		if (*elf_addr - segment->p_vaddr < segment->p_memsz)
			return true;
	}
	return false;
}

struct module *program_file_module(struct program_file *file)
{
	struct error err;
	if (!file->module && !module_open(file->fd, file->path, &file->module, &err))
		return NULL;
	return file->module;
}

bool program_file_function_start(struct program_file *file, uint64_t elf_addr, uint64_t *start)
{
	if (!file->rules)
		file->rules = rule_cache_create(file->image);
	return rule_cache_function_start(file->rules, elf_addr, start);
}
