#include "symbolize/search/debug_search.h"
#include "common/cleanup.h"
#include "common/os/root.h"
#include "symbolize/elf/problem.h"
#include "symbolize/search/debuginfod.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define DEBUG_ROOT "/usr/lib/debug"

struct search {
	struct elf_bytes id; /* What the file must carry. Without one, `crc` decides. */
	uint32_t crc;
	const struct elf_file *owner;
	int root; /* The one that is being searched. */
	struct elf_file *found;
	struct error refusal;
};

/* A link to a supplement, or in a DWARF 5 supplement its own identity. */
struct supplement_link {
	const char *name;
	struct elf_bytes id;
};

static struct supplement_link read_supplement_link(const struct elf_file *file)
{
	enum { STANDARD_HEADER = 3 }; /* The version, and which side of the link this is. */
	struct elf_bytes link = elf_file_section_bytes(file, ".gnu_debugaltlink");
	bool is_standard = !link.size;
	if (is_standard)
		link = elf_file_section_bytes(file, ".debug_sup");
	size_t name_at = is_standard ? STANDARD_HEADER : 0;
	if (link.size <= name_at)
		return (struct supplement_link){ 0 };
	const char *name = (const char *)link.data + name_at;
	/* The standard form puts a length before the id. */
	size_t id_at = name_at + strnlen(name, link.size - name_at) + 1 + is_standard;
	if (id_at >= link.size)
		return (struct supplement_link){ 0 };
	return (struct supplement_link){ name, { link.data + id_at, link.size - id_at } };
}

static bool matches(const struct search *search, const struct elf_file *file)
{
	if (!search->id.size)
		return elf_file_crc(file) == search->crc;
	struct elf_bytes id = file->build_id.size ? file->build_id : read_supplement_link(file).id;
	return id.size == search->id.size && !memcmp(id.data, search->id.data, id.size);
}

static bool has_debug_sections(const struct elf_file *file)
{
	return elf_file_section(file, ".symtab") || elf_file_section(file, ".debug_str") ||
	       elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

static void try_fd(struct search *search, int fd, const char *path)
{
	struct error err;
	struct elf_file *file = elf_file_adopt(fd, path, &err);
	if (!file)
		NOTE_PROBLEM(&search->refusal, "debug file %s", err.message);
	else if (!elf_file_is_whole(file) || !elf_nextscn(file->elf, NULL))
		NOTE_PROBLEM(&search->refusal, "debug file %s is damaged or cut short", path);
	else if (!matches(search, file))
		NOTE_PROBLEM(&search->refusal,
			     "debug file %s does not match: it is from another build", path);
	else if (has_debug_sections(file))
		search->found = TAKE(file);
	elf_file_close(file);
	if (search->found)
		search->found->root = search->owner->root;
}

static bool exists(int root, const char *path)
{
	AUTO_CLOSE int fd = root_open(root, path, O_PATH | O_CLOEXEC);
	return fd >= 0;
}

/* Takes over `path`. */
static void try_path(struct search *search, char *path)
{
	/* A link may carry the program's own name. O_NONBLOCK keeps a FIFO from holding us up. */
	if (!search->found && strcmp(path, search->owner->path) != 0) {
		int fd =
			root_open(search->root, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (fd >= 0)
			try_fd(search, fd, path);
		else if (errno == EACCES && exists(search->root, path))
			NOTE_PROBLEM(&search->refusal, "no permission to read debug file %s", path);
	}
	free(path);
}

static void try_build_id(struct search *search)
{
	if (search->id.size < 2)
		return;
	AUTO_FREE char *hex = build_id_as_hex(search->id);
	try_path(search, xasprintf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex, hex + 2));
}

static char *directory_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? xstrndup(path, slash - path) : xstrdup(".");
}

static void try_near(struct search *search, const char *path, const char *name)
{
	AUTO_FREE char *directory = directory_of(path);
	try_path(search, xasprintf("%s/%s", directory, name));
	try_path(search, xasprintf("%s/.debug/%s", directory, name));
	/* Ever shorter tails, since /usr/lib and /lib are often one directory. */
	for (const char *tail = strchr(directory, '/'); tail; tail = strchr(tail + 1, '/'))
		try_path(search, xasprintf(DEBUG_ROOT "%s/%s", tail, name));
}

static void try_link(struct search *search, const char *name)
{
	if (name[0] == '/') {
		try_path(search, xstrdup(name));
		return;
	}
	try_near(search, search->owner->path, name);
	AUTO_FREE char *real_path =
		search->found ? NULL : root_real_path(search->root, search->owner->path);
	if (real_path && strcmp(real_path, search->owner->path) != 0)
		try_near(search, real_path, name);
}

static void try_root(struct search *search, int root, const char *link)
{
	search->root = root;
	try_build_id(search);
	if (link && *link)
		try_link(search, link);
}

static struct elf_file *run_search(struct search *search, const char *link, struct error *problem)
{
	if (search->owner->root != OWN_ROOT)
		try_root(search, search->owner->root, link);
	try_root(search, OWN_ROOT, link);
	if (!search->found && search->id.size) {
		AUTO_FREE char *path = NULL;
		int fd = debuginfod_fetch(search->id, &path, &search->refusal);
		if (fd >= 0)
			try_fd(search, fd, path);
	}
	if (!search->found && search->refusal.message[0])
		NOTE_PROBLEM(problem, "%s", search->refusal.message);
	return search->found;
}

struct elf_file *debug_search_detached(const struct elf_file *program, struct error *problem)
{
	struct search search = { .id = program->build_id, .owner = program };
	return run_search(&search, dwelf_elf_gnu_debuglink(program->elf, &search.crc), problem);
}

struct elf_file *debug_search_supplement(const struct elf_file *debug, struct error *problem)
{
	struct supplement_link link = read_supplement_link(debug);
	if (!link.name)
		return NULL;
	struct search search = { .id = link.id, .owner = debug };
	if (!run_search(&search, link.name, problem))
		NOTE_PROBLEM(problem, "shared debug file %s is missing", link.name);
	return search.found;
}
