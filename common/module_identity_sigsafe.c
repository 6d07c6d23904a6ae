#include "common/module_identity.h"

#include "common/numbers.h"

#include <elf.h>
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
