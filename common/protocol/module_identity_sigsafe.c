#include "common/protocol/module_identity.h"

#include "common/numbers.h"

#include <string.h>

size_t build_id_from_notes(const void *notes, size_t size, size_t alignment,
			   uint8_t id[WIRE_MAX_BUILD_ID])
{
	const uint8_t *bytes = notes;
	alignment = alignment == 8 ? 8 : 4;
	for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
		Elf64_Nhdr note;
		memcpy(&note, bytes + at, sizeof note);
		size_t name_at = at + sizeof note;
		size_t value_at = align_up(name_at + note.n_namesz, alignment);
		if (value_at + note.n_descsz > size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
		    memcmp(bytes + name_at, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
			size_t kept = MIN(note.n_descsz, WIRE_MAX_BUILD_ID);
			memcpy(id, bytes + value_at, kept);
			return kept;
		}
		at = align_up(value_at + note.n_descsz, alignment);
	}
	return 0;
}

uint64_t identity_from_build_id(const uint8_t *id, size_t size)
{
	return hash_bytes(1, id, size);
}

uint64_t identity_from_file(const struct stat *file)
{
	uint64_t hash = scramble(scramble(file->st_ino) + file->st_size);
	return scramble(scramble(hash + file->st_mtim.tv_sec) + file->st_mtim.tv_nsec);
}

void module_take_segment(struct wire_module *module, const Elf64_Phdr *segment)
{
	uint64_t start = module->bias + segment->p_vaddr;
	if (segment->p_type != PT_LOAD)
		return;
	if (!module->image)
		module->image = start - segment->p_offset;
	if (!(segment->p_flags & PF_X))
		return;
	if (!module->end) {
		module->start = start;
		module->file_offset = segment->p_offset;
	}
	module->end = start + segment->p_memsz;
}

bool module_may_vanish(const struct wire_module *module)
{
	static const char system_folders[][12] = { "/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/",
						   "/usr/bin/" };
	size_t length = strlen(module->path);
	for (size_t i = 0; i < COUNT_OF(system_folders); i++)
		if (strlen(system_folders[i]) <= length &&
		    memcmp(module->path, system_folders[i], strlen(system_folders[i])) == 0)
			return false;
	return !(module->header.flags & (WIRE_MODULE_VDSO | WIRE_MODULE_SAMPLER));
}
