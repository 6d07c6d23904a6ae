#include "cover/plan/binary.h"

#include "common/cleanup.h"
#include "common/platform_x86_64.h"
#include "common/text.h"
#include "cover/plan/x86_64.h"
#include "symbolize/dwarf/dwarf_file.h"

#include <fcntl.h>

static uint8_t patched_byte(const struct hooks *hooks, uint64_t elf_addr, uint8_t byte)
{
	ARRAY_FOREACH(patch, hooks->patches)
		if (elf_addr - patch->elf_addr < patch->size)
			byte = patch->bytes[elf_addr - patch->elf_addr];
	return byte;
}

static void list_sites(struct cover_binary *binary, const struct elf_file *file,
		       struct code_segment segment)
{
	const Elf_Data *code = elf_file_loaded(file, segment.elf_addr, segment.size, ELF_T_BYTE);
	const struct breakpoint *breakpoints = binary->plan.breakpoints.items;
	for (size_t i = 0; code && i < binary->plan.breakpoints.count; i++) {
		uint64_t elf_addr = breakpoints[i].elf_addr, offset = elf_addr - segment.elf_addr;
		if (offset >= segment.size || (i && elf_addr == breakpoints[i - 1].elf_addr))
			continue;
		uint8_t byte = ((const uint8_t *)code->d_buf)[offset];
		ARRAY_PUSH(binary->sites,
			   (struct site){ elf_addr, i, patched_byte(&binary->hooks, elf_addr, byte),
					  false });
	}
}

static void plan_sites(struct shelf *shelf, struct cover_binary *binary, struct elf_file *file,
		       enum module_role role)
{
	struct error problem;
	binary->plan = plan_module(file, shelf->scope, &shelf->findings->counts, &problem);
	if (problem.message[0])
		findings_note(shelf->findings, "%s", problem.message);
	else if (!binary->plan.has_lines && (!module_is_the_systems(file->path) ||
					     (role != ROLE_COMMAND && shelf->scope->only.count)))
		findings_note(shelf->findings, "%s has no debug information; build it with -g",
			      file->path);
	if (binary->plan.breakpoints.count)
		ARRAY_FOREACH(segment, binary->segments)
			list_sites(binary, file, *segment);
}

static void read_binary(struct shelf *shelf, struct cover_binary *binary, struct elf_file *file,
			enum module_role role)
{
	if (file->header.e_machine != MACHINE || file->header.e_ident[EI_CLASS] != ELFCLASS64) {
		if (scope_has_module(shelf->scope, file->path, role))
			findings_note(shelf->findings, "%s is not " MACHINE_NAME " code",
				      file->path);
		return;
	}
	for (const GElf_Phdr *segment = file->segments; segment->p_type != PT_NULL; segment++)
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			ARRAY_PUSH(binary->segments,
				   (struct code_segment){ segment->p_offset, segment->p_vaddr,
							  segment->p_filesz });
	binary->hooks = hooks_find(file);
	if (scope_has_module(shelf->scope, file->path, role))
		plan_sites(shelf, binary, file, role);
	else if (!shelf->scope->only.count && dwarf_file_is_in(file) &&
		 scope_has_module(shelf->scope, file->path, ROLE_PROGRAM))
		findings_note(shelf->findings,
			      "libraries are left out; --only module:%s covers that one",
			      text_base_name(file->path));
}

struct cover_binary *shelf_find(struct shelf *shelf, const char *source, uint64_t inode,
				const char *path, enum module_role role)
{
	struct stat status;
	if (stat(source, &status) != 0 || status.st_ino != inode || !S_ISREG(status.st_mode))
		return NULL;
	struct file_version version = { status.st_dev, inode, status.st_ctim.tv_sec,
					status.st_ctim.tv_nsec };
	struct cover_binary *binary;
	// NOLINTNEXTLINE(clang-analyzer-core.Undefined*): the key has no padding.
	HASH_FIND(hh, shelf->binaries, &version, sizeof version, binary);
	if (binary)
		return binary;
	binary = xcalloc(1, sizeof *binary);
	binary->version = version;
	HASH_ADD(hh, shelf->binaries, version, sizeof version, binary);

	struct error err;
	int fd = open(source, O_RDONLY | O_CLOEXEC);
	struct elf_file *file = fd < 0 ? NULL : elf_file_adopt(fd, path, &err);
	if (file)
		read_binary(shelf, binary, file, role);
	elf_file_close(file);
	return binary;
}

static void free_binary(struct cover_binary *binary)
{
	free(binary->segments.items);
	hooks_free(&binary->hooks);
	free(binary->plan.breakpoints.items);
	free(binary->sites.items);
	free(binary->reached.items);
	free(binary);
}

void shelf_free(struct shelf *shelf)
{
	HASH_FREE_ALL(shelf->binaries, free_binary);
}

size_t binary_site_from(const struct cover_binary *binary, uint64_t elf_addr)
{
	size_t low = 0, high = binary->sites.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (binary->sites.items[middle].elf_addr < elf_addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_breakpoint_of(const struct cover_binary *binary, size_t breakpoint,
			     const struct site *site)
{
	return breakpoint < binary->plan.breakpoints.count &&
	       binary->plan.breakpoints.items[breakpoint].elf_addr == site->elf_addr;
}

void binary_reach(struct cover_binary *binary, size_t index)
{
	struct site *site = &binary->sites.items[index];
	if (!site->was_reached)
		ARRAY_PUSH(binary->reached, index);
	site->was_reached = true;
	for (size_t breakpoint = site->first_breakpoint; is_breakpoint_of(binary, breakpoint, site);
	     breakpoint++)
		*binary->plan.breakpoints.items[breakpoint].hits = 1;
}

bool binary_needs(const struct cover_binary *binary, size_t index)
{
	const struct site *site = &binary->sites.items[index];
	if (site->was_reached)
		return false;
	for (size_t breakpoint = site->first_breakpoint; is_breakpoint_of(binary, breakpoint, site);
	     breakpoint++)
		if (!*binary->plan.breakpoints.items[breakpoint].hits)
			return true;
	return false;
}
