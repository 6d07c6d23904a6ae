#include "daemon/collector/code/binary.h"

#include "common/cleanup.h"
#include "common/os/faults.h"
#include "common/os/root.h"
#include "common/protocol/module_identity.h"
#include "symbolize/names/demangle.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

static struct binary *listed; /* By key: those that a new module may share. */
static ARRAY(struct binary *) all, awaiting_names;

static struct binary *create(const char *path)
{
	static uint64_t serial;
	struct binary *binary = xcalloc(1, sizeof *binary);
	binary->serial = ++serial;
	binary->path = xstrdup(path);
	binary->fd = -1;
	binary->root = OWN_ROOT;
	binary->references = 1;
	ARRAY_PUSH(all, binary);
	return binary;
}

static struct binary *find_listed(const char *key)
{
	struct binary *binary;
	HASH_FIND_STR(listed, key, binary);
	return binary;
}

static void list(struct binary *binary, char *key)
{
	binary->key = key;
	binary->is_listed = true;
	HASH_ADD_KEYPTR(hh, listed, key, strlen(key), binary);
}

static void unlist(struct binary *binary)
{
	if (binary->is_listed && listed)
		HASH_DEL(listed, binary);
	binary->is_listed = false;
}

static char *key_of(const struct wire_module *module)
{
	return xasprintf("%" PRIx64 " %s", module->identity, module->path);
}

static uint64_t file_state(int fd)
{
	struct stat status;
	return fstat(fd, &status) == 0 ? identity_from_file(&status) : 0;
}

static struct binary *create_for_module(const struct wire_module *module, const char *path, int fd)
{
	struct binary *binary = create(path);
	for (size_t i = 0; i < module->build_id_size; i++)
		sprintf(binary->build_id + 2 * i, "%02x", module->build_id[i]);
	binary->start = module->start;
	binary->end = module->end;
	binary->bias = module->bias;
	binary->file_offset = module->file_offset;
	binary->fd = fd;
	struct stat status;
	if (fstat(fd, &status) == 0) {
		binary->file_state = identity_from_file(&status);
		binary->unlinked_bytes = status.st_nlink == 0 ? status.st_size : 0;
	}
	return binary;
}

static int open_file(const struct wire_module *module, struct file_sources sources, char **path,
		     struct error *problem)
{
	ARRAY_FOREACH(binary, all)
		sources.kept_bytes += (*binary)->unlinked_bytes;
	return module_file_open(module, &sources, path, problem);
}

static struct binary *find_or_create(const struct wire_module *module,
				     const struct file_sources *sources)
{
	AUTO_FREE char *key = key_of(module);
	struct binary *known = find_listed(key);
	struct error problem = { "" };
	AUTO_FREE char *path = NULL;
	int fd = known && binary_is_intact(known) ? -1
						  : open_file(module, *sources, &path, &problem);
	if (known && fd < 0) {
		binary_hold(known);
		return known;
	}
	if (known)
		unlist(known);
	struct binary *binary = create_for_module(module, path, fd);
	list(binary, TAKE(key));
	if (problem.message[0])
		binary_set_problem(binary, problem.message);
	return binary;
}

struct binary *binary_for_module(const struct wire_module *module,
				 const struct file_sources *sources)
{
	struct binary *binary = find_or_create(module, sources);
	/* The latest, since an earlier container may have ended and taken its mounts along. */
	if (sources->root != OWN_ROOT && !descriptors_are_short(sources->root, SPARE_FOR_FILES)) {
		close_fd(&binary->root);
		binary->root = fcntl(sources->root, F_DUPFD_CLOEXEC, 0);
	}
	return binary;
}

int binaries_root_of(const char *path, const char *build_id)
{
	ARRAY_FOREACH(binary, all)
		if ((*binary)->root != OWN_ROOT && strcmp((*binary)->path, path) == 0 &&
		    strcmp((*binary)->build_id, build_id) == 0)
			return (*binary)->root;
	return OWN_ROOT;
}

bool binary_is_at_hand(const struct wire_module *module)
{
	AUTO_FREE char *key = key_of(module);
	const struct binary *known = find_listed(key);
	return known && known->fd >= 0;
}

struct binary *binary_for_generated_code(void)
{
	struct binary *binary = create("[anonymous]");
	binary->is_generated = true;
	return binary;
}

void binary_hold(struct binary *binary)
{
	if (!binary)
		return;
	binary->references++;
	binary->was_idle = false;
}

void binary_release(struct binary *binary)
{
	if (binary)
		binary->references--;
}

static void free_frame(void *frame)
{
	frame_free(frame);
}

static void destroy(struct binary *binary)
{
	unlist(binary);
	address_map_free(&binary->frames, free_frame);
	rule_cache_free(binary->rules);
	elf_image_close(binary->file);
	close_fd(&binary->fd);
	close_fd(&binary->root);
	free(binary->whole_rules.data);
	free(binary->unnamed.items);
	jit_map_free(binary->jit_map);
	free(binary->interpreter_problem);
	free(binary->problem);
	free(binary->path);
	free(binary->key);
	free(binary);
}

void binaries_sweep(void (*on_free)(const struct binary *binary))
{
	size_t kept = 0;
	ARRAY_FOREACH(entry, all) {
		struct binary *binary = *entry;
		if (binary->references == 0 && binary->was_idle) {
			on_free(binary);
			destroy(binary);
		} else {
			binary->was_idle = binary->references == 0;
			all.items[kept++] = binary;
		}
	}
	all.count = kept;
}

struct frame *binary_find_frame(const struct binary *binary, uint64_t key)
{
	return address_map_find(&binary->frames, key);
}

struct frame *binary_add_frame(struct binary *binary, uint64_t key, enum frame_kind kind,
			       uint64_t address)
{
	struct frame *frame = xcalloc(1, sizeof *frame);
	*frame = (struct frame){ .kind = kind,
				 .is_named = kind != FRAME_NATIVE && kind != FRAME_VARIABLE,
				 .address = address,
				 .binary = binary };
	address_map_add(&binary->frames, key, frame);
	if (frame->is_named)
		return frame;
	if (binary->unnamed.count == 0) {
		binary_hold(binary);
		ARRAY_PUSH(awaiting_names, binary);
	}
	ARRAY_PUSH(binary->unnamed, frame);
	return frame;
}

struct frame *binary_frame(struct binary *binary, uint64_t address)
{
	return address_map_find(&binary->frames, address)
		       ?: binary_add_frame(binary, address,
					   binary->is_generated ? FRAME_GENERATED : FRAME_NATIVE,
					   address);
}

struct frame *binary_variable(struct binary *binary, uint64_t elf_addr)
{
	binary_rules(binary); /* Opens the file. */
	const Elf64_Phdr *segment;
	for (size_t i = 0; binary->file && (segment = elf_image_segment(binary->file, i)); i++)
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_W &&
		    elf_addr - segment->p_vaddr < segment->p_memsz)
			return address_map_find(&binary->frames, elf_addr)
				       ?: binary_add_frame(binary, elf_addr, FRAME_VARIABLE,
							   elf_addr);
	return NULL;
}

/* A function may have several names. The high bits of its key tell them apart. */
struct frame *binary_import_frame(struct binary *binary, uint64_t address, const char *symbol)
{
	enum { ALIAS_SHIFT = 56, MAX_ALIAS = 255 };
	struct function_name name = demangle(symbol);
	struct frame *frame = NULL;
	for (uint64_t alias = 1; alias <= MAX_ALIAS; alias++) {
		uint64_t key = address | alias << ALIAS_SHIFT;
		if (!(frame = address_map_find(&binary->frames, key))) {
			frame = binary_add_frame(binary, key, FRAME_IMPORT, address);
			ARRAY_PUSH(frame->names,
				   (struct source_name){ name.function, name.signature,
							 name.linkage_name, NULL, 0, 0 });
			return frame;
		}
		if (frame->kind == FRAME_IMPORT &&
		    strcmp(frame->names.items[0].function ?: "", name.function ?: "") == 0)
			break;
	}
	function_name_free(&name);
	return frame;
}

size_t binaries_count_unnamed(void)
{
	return awaiting_names.count;
}

struct binary *binaries_take_unnamed(void)
{
	if (awaiting_names.count == 0)
		return NULL;
	struct binary *first = awaiting_names.items[0];
	memmove(awaiting_names.items, awaiting_names.items + 1,
		--awaiting_names.count * sizeof first);
	return first;
}

struct rule_cache *binary_rules(struct binary *binary)
{
	if (binary->rules)
		return binary->rules;
	struct error err;
	if (!binary->is_generated && binary_is_intact(binary) &&
	    !elf_image_open(binary->fd, &binary->file, &err))
		binary_set_problem(binary, err.message);
	binary->rules = rule_cache_create(binary->file);
	return binary->rules;
}

bool binary_read(struct binary *binary, uint64_t elf_addr, void *out, size_t size)
{
	binary_rules(binary); /* Opens the file. */
	return binary->file && elf_image_read(binary->file, elf_addr, out, size);
}

bool binary_is_intact(struct binary *binary)
{
	if (binary->fd < 0)
		return false;
	if (file_state(binary->fd) == binary->file_state)
		return true;
	binary_set_problem(
		binary, "it was overwritten during the run, so some of its frames have no names");
	return false;
}

void binary_set_problem(struct binary *binary, const char *problem)
{
	if (!binary->problem)
		binary->problem = xstrdup(problem);
}
