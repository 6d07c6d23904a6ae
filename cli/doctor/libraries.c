/* The rules are those of ld.so(8). `ld.so --list` will not do: it runs the audit libraries that a
 * program names. */
#include "cli/doctor/libraries.h"

#include "common/cleanup.h"
#include "common/file.h"
#include "common/platform_x86_64.h"
#include "common/text.h"
#include "report/resolve/program_file.h"

#include <string.h>

#define CACHE_PATH "/etc/ld.so.cache"
#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define DEFAULT_FOLDERS \
	"/" PLATFORM_LIBRARIES ":/usr/" PLATFORM_LIBRARIES ":/lib64:/usr/lib64:/lib:/usr/lib"

enum { MAX_FILES = 4096, MAX_CACHE_SIZE = 64 << 20 };

/* The strings' offsets count from the start of the header. */
struct cache_header {
	char magic[sizeof CACHE_MAGIC - 1];
	uint32_t entry_count, unused[6];
};

struct cache_entry {
	uint32_t flags, name_at, path_at, unused;
	uint64_t needed_cpu_features;
};

struct search {
	struct load_order *order;
	struct bytes cache;
	struct loaded_file wanted;
};

/* Like the loader, this passes over a file that is built for another machine. */
static bool open_as(struct loaded_file *loaded, const char *path, struct error *err)
{
	struct program_file *file;
	if (!program_file_open(path, &file, err))
		return false;
	loaded->path = xstrdup(path);
	loaded->info = dynamic_info_read(file->image);
	program_file_close(file);
	return true;
}

static bool try_path(struct search *search, const char *path)
{
	struct error ignored;
	return open_as(&search->wanted, path, &ignored);
}

/* The length of `$NAME` or `${NAME}` if `text` starts with it, or else 0. */
static size_t token_length(const char *text, const char *name)
{
	AUTO_FREE char *plain = xasprintf("$%s", name);
	AUTO_FREE char *braced = xasprintf("${%s}", name);
	return text_starts_with(text, plain)	? strlen(plain)
	       : text_starts_with(text, braced) ? strlen(braced)
						: 0;
}

static char *expand_tokens(const struct search *search, const char *text, size_t owner)
{
	const char *path = search->order->files.items[owner].path;
	/* The kernel resolves the program's symlinks; the loader leaves a library's alone. */
	AUTO_FREE char *real = owner == 0 ? realpath(path, NULL) : NULL;
	path = real ?: path;
	AUTO_FREE char *origin =
		strchr(path, '/') ? xstrndup(path, text_base_name(path) - path - 1) : xstrdup(".");
	bool is_multiarch = access("/usr/" PLATFORM_LIBRARIES, F_OK) == 0;
	const char *const tokens[][2] = { { "ORIGIN", origin },
					  { "LIB", is_multiarch ? PLATFORM_LIBRARIES : "lib64" },
					  { "PLATFORM", PLATFORM_NAME } };
	ARRAY(char) expanded = { 0 };
	while (*text) {
		const char *value = (char[]){ *text, '\0' };
		size_t length = 0;
		for (size_t i = 0; i < COUNT_OF(tokens) && *text == '$' && !length; i++)
			if ((length = token_length(text, tokens[i][0])))
				value = tokens[i][1];
		while (*value)
			ARRAY_PUSH(expanded, *value++);
		text += MAX(length, 1);
	}
	ARRAY_PUSH(expanded, '\0');
	return expanded.items;
}

static bool try_folders(struct search *search, const char *folders, size_t owner)
{
	if (!folders || !*folders)
		return false;
	AUTO_FREE char *copy = xstrdup(folders);
	for (char *rest = copy, *entry; (entry = strsep(&rest, ":;"));) {
		AUTO_FREE char *folder = expand_tokens(search, *entry ? entry : ".", owner);
		AUTO_FREE char *path = xasprintf("%s/%s", folder, search->wanted.name);
		if (try_path(search, path))
			return true;
	}
	return false;
}

/* An RPATH, unlike a RUNPATH, also serves the libraries that its file brings in. */
static bool try_rpaths(struct search *search)
{
	const struct loaded_file *files = search->order->files.items;
	if (files[search->wanted.needed_by].info.runpath)
		return false;
	for (size_t owner = search->wanted.needed_by;; owner = files[owner].needed_by) {
		if (!files[owner].info.runpath &&
		    try_folders(search, files[owner].info.rpath, owner))
			return true;
		if (owner == 0)
			return false;
	}
}

static const char *cache_string(struct bytes cache, uint32_t at)
{
	return at < cache.size && memchr(cache.data + at, 0, cache.size - at)
		       ? (char *)cache.data + at
		       : "";
}

static bool try_cache(struct search *search)
{
	struct bytes cache = search->cache;
	/* An older table may come first. */
	uint8_t *start = cache.size
				 ? memmem(cache.data, cache.size, CACHE_MAGIC, strlen(CACHE_MAGIC))
				 : NULL;
	struct cache_header header;
	struct cache_entry entry;
	if (!start || (size_t)(cache.data + cache.size - start) < sizeof header)
		return false;
	cache = (struct bytes){ start, cache.data + cache.size - start };
	memcpy(&header, cache.data, sizeof header);
	for (size_t i = 0; i < MIN(header.entry_count, (cache.size - sizeof header) / sizeof entry);
	     i++) {
		memcpy(&entry, cache.data + sizeof header + i * sizeof entry, sizeof entry);
		if (!entry.needed_cpu_features &&
		    strcmp(cache_string(cache, entry.name_at), search->wanted.name) == 0 &&
		    try_path(search, cache_string(cache, entry.path_at)))
			return true;
	}
	return false;
}

static bool find_wanted(struct search *search)
{
	size_t owner = search->wanted.needed_by;
	const struct dynamic_info *info = &search->order->files.items[owner].info;
	if (strchr(search->wanted.name, '/')) {
		AUTO_FREE char *path = expand_tokens(search, search->wanted.name, owner);
		return try_path(search, path);
	}
	return try_rpaths(search) || try_folders(search, getenv("LD_LIBRARY_PATH"), 0) ||
	       try_folders(search, info->runpath, owner) ||
	       (!info->skips_default_paths &&
		(try_cache(search) || try_folders(search, DEFAULT_FOLDERS, owner)));
}

static bool is_listed(const struct load_order *order, const char *name)
{
	ARRAY_FOREACH(file, order->files)
		if (strcmp(file->name, name) == 0 ||
		    (file->info.soname && strcmp(file->info.soname, name) == 0))
			return true;
	return false;
}

static void add_library(struct search *search, const char *name, size_t needed_by)
{
	if (!*name || is_listed(search->order, name) || search->order->files.count == MAX_FILES)
		return;
	search->wanted = (struct loaded_file){ .name = xstrdup(name), .needed_by = needed_by };
	find_wanted(search);
	ARRAY_PUSH(search->order->files, search->wanted);
}

static void add_preloads(struct search *search)
{
	AUTO_FREE char *names = xstrdup(getenv("LD_PRELOAD") ?: "");
	for (char *rest = names, *name; (name = strsep(&rest, ": "));)
		add_library(search, name, 0);
}

bool load_order_find(const char *program, struct load_order *order, struct error *err)
{
	ARRAY_PUSH(order->files, (struct loaded_file){ .name = xstrdup(program) });
	if (!open_as(&order->files.items[0], program, err))
		return false;
	struct search search = { .order = order };
	struct error ignored;
	if (!file_read(CACHE_PATH, MAX_CACHE_SIZE, &search.cache, &ignored))
		search.cache = (struct bytes){ 0 };
	if (order->files.items[0].info.interpreter) {
		add_library(&search, order->files.items[0].info.interpreter, 0);
		add_preloads(&search);
	}
	for (size_t i = 0; i < order->files.count; i++)
		for (size_t j = 0; j < order->files.items[i].info.needed.count; j++)
			add_library(&search, order->files.items[i].info.needed.items[j], i);
	free(search.cache.data);
	return true;
}

void load_order_free(struct load_order *order)
{
	ARRAY_FOREACH(file, order->files) {
		free(file->name);
		free(file->path);
		dynamic_info_free(&file->info);
	}
	free(order->files.items);
}
