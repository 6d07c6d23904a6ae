#include "sampler/modules/module_record.h"

#include "common/numbers.h"
#include "common/protocol/module_identity.h"
#include "sampler/sys/kernel.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

#define OWN_PROGRAM "/proc/thread-self/exe"

static size_t read_build_id(const struct loaded_object *object, uint8_t id[WIRE_MAX_BUILD_ID])
{
	size_t size = 0;
	for (size_t i = 0; i < object->segment_count && size == 0; i++) {
		const ElfW(Phdr) *segment = &object->segments[i];
		if (segment->p_type == PT_NOTE && segment->p_memsz)
			size = build_id_from_notes((const void *)(object->bias + segment->p_vaddr),
						   segment->p_filesz, segment->p_align, id);
	}
	return size;
}

uint64_t module_fingerprint(const struct loaded_object *object)
{
	uint8_t id[WIRE_MAX_BUILD_ID] = { 0 };
	uint64_t hash = hash_bytes(object->bias, object->name, strlen(object->name));
	return hash_bytes(hash, id, read_build_id(object, id)) | 1;
}

/* When the loader is run by name, it is what the kernel knows as the program. */
static bool is_kernels_program(const struct wire_module *module)
{
	return module->header.flags & WIRE_MODULE_PROGRAM && getauxval(AT_BASE) != 0;
}

/* Returns the length. The caller holds the table's lock, which covers the buffer. */
static size_t find_path(const struct wire_module *module, const char *name, const char **path)
{
	static char buffer[2 * PATH_MAX];
	*path = buffer;
	long length = is_kernels_program(module)
			      ? kernel_call(readlinkat, AT_FDCWD, OWN_PROGRAM, buffer, PATH_MAX)
			      : 0;
	if (length > 0)
		return length;
	if (module->header.flags & WIRE_MODULE_PROGRAM && getauxval(AT_EXECFN))
		name = (const char *)getauxval(AT_EXECFN);
	if (module->header.flags & WIRE_MODULE_VDSO)
		name = "[vdso]";
	else if (name[0] != '/')
		length = kernel_call(getcwd, buffer, PATH_MAX);
	length = MAX(length, 0);
	if (length)
		buffer[length - 1] = '/';
	name += length && name[0] == '.' && name[1] == '/' ? 2 : 0;
	size_t name_length = MIN(strlen(name), PATH_MAX - 1);
	memcpy(buffer + length, name, name_length);
	buffer[length + name_length] = '\0';
	return length + name_length;
}

static uint64_t find_identity(const struct wire_module *module)
{
	struct stat file = { 0 };
	if (module->build_id_size)
		return identity_from_build_id(module->build_id, module->build_id_size);
	if (kernel_call(newfstatat, AT_FDCWD, module->path, &file, 0) != 0)
		return hash_bytes(module->end, module->path, strlen(module->path));
	return identity_from_file(&file);
}

bool module_record_fill(union module_record *record, const struct loaded_object *object)
{
	struct wire_module *module = &record->module;
	memset(record, 0, sizeof *record);
	module->bias = object->bias;
	for (size_t i = 0; i < object->segment_count; i++)
		module_take_segment(module, &object->segments[i]);
	if (!module->end)
		return false;
	module->header.type = WIRE_MODULE;
	if (!object->name[0])
		module->header.flags = WIRE_MODULE_PROGRAM;
	if (module->image == getauxval(AT_SYSINFO_EHDR))
		module->header.flags = WIRE_MODULE_VDSO;
	if ((uintptr_t)module_record_fill - module->start < module->end - module->start)
		module->header.flags = WIRE_MODULE_SAMPLER;
	module->build_id_size = read_build_id(object, module->build_id);

	const char *path;
	size_t length = find_path(module, object->name, &path);
	size_t kept = MIN(length, sizeof *record - sizeof *module - 1);
	memcpy(module->path, path + length - kept, kept);
	module->header.size = align_up(sizeof *module + kept + 1, WIRE_ALIGNMENT);
	module->header.flags |= module_may_vanish(module) ? WIRE_MODULE_MAY_VANISH : 0;
	module->identity = find_identity(module);
	return true;
}

long module_open_file(const struct wire_module *module)
{
	int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
	long fd =
		is_kernels_program(module) ? kernel_call(openat, AT_FDCWD, OWN_PROGRAM, flags) : -1;
	return fd >= 0 ? fd : kernel_call(openat, AT_FDCWD, module->path, flags);
}
