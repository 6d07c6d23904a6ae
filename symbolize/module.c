#include "symbolize/module.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/key_set.h"
#include "common/os/root.h"
#include "symbolize/cache/cache_file.h"
#include "symbolize/cache/frame_page.h"
#include "symbolize/elf/go_names.h"

#include <errno.h>
#include <fcntl.h>

/* Filling the cache may take this many times what the lookups took for want of it. So a module that
 * is never seen again wastes little, and one that is soon has all its pages. */
enum { FILLING_PER_MISS = 3 };

struct module {
	struct debug_info *info;
	struct go_names *go;	  /* NULL unless it is a Go program. */
	struct cache_file *cache; /* NULL if there is none. */

	/* For filling the cache: first the pages that were missed, then all in their order. */
	struct key_set missed_set;
	ARRAY(uint64_t) missed;
	size_t missed_done;
	uint64_t next_page;
	int64_t allowance_ns;
};

static void allow_for_miss(struct module *module, int64_t began_ns)
{
	module->allowance_ns += FILLING_PER_MISS * (clock_ns(CLOCK_MONOTONIC) - began_ns);
}

bool module_open(int fd, const char *path, struct module **out, struct error *err)
{
	return module_open_in(OWN_ROOT, fd, path, out, err);
}

bool module_open_in(int root, int fd, const char *path, struct module **out, struct error *err)
{
	int own_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (own_fd < 0)
		return error_from_errno(err, errno, "cannot read %s", path);
	struct elf_file *program = elf_file_adopt(own_fd, path, err);
	if (!program)
		return false;
	program->root = root;

	struct module *module = xcalloc(1, sizeof *module);
	module->info = debug_info_find(program);
	module->go = go_names_open(program->fd);
	if (debug_info_is_sound(module->info) && !module->go)
		module->cache = cache_file_open(module->info);
	/* A program may be rebuilt while it is profiled, so what will surely be needed is read now.
	 */
	if ((!module->cache || cache_file_is_empty(module->cache)) && !module->go &&
	    !module_has_only_exports(module)) {
		int64_t began_ns = clock_ns(CLOCK_MONOTONIC);
		debug_info_load(module->info);
		allow_for_miss(module, began_ns);
	}
	*out = module;
	return true;
}

void module_close(struct module *module)
{
	if (!module)
		return;
	go_names_close(module->go);
	debug_info_free(module->info);
	cache_file_close(module->cache);
	key_set_free(&module->missed_set);
	free(module->missed.items);
	free(module);
}

static size_t look_up(struct module *module, uint64_t elf_addr, struct source_frame *frames)
{
	uint64_t start = align_down(elf_addr, FRAME_PAGE_SPAN), until;
	if (!elf_file_is_code(debug_info_files(module->info).program, elf_addr))
		return 0;
	if (!module->cache)
		return debug_info_lookup(module->info, elf_addr, frames, &until);
	const void *page = cache_file_get(module->cache, start);
	if (page)
		return frame_page_lookup(page, elf_addr, frames);

	if (key_set_add(&module->missed_set, &start, sizeof start).is_new)
		ARRAY_PUSH(module->missed, start);
	int64_t began_ns = clock_ns(CLOCK_MONOTONIC);
	size_t count = debug_info_lookup(module->info, elf_addr, frames, &until);
	allow_for_miss(module, began_ns);
	return count;
}

size_t module_lookup(struct module *module, uint64_t elf_addr, struct source_frame *frames,
		     size_t capacity)
{
	size_t count = module->go && !debug_info_has_changed(module->info)
			       ? go_names_lookup(module->go, elf_addr, frames, capacity)
			       : 0;
	if (count)
		return count;
	struct source_frame found[DWARF_INDEX_MAX_FRAMES];
	count = look_up(module, elf_addr, found);
	count = MIN(count, capacity);
	for (size_t i = 0; i < count; i++)
		frames[count - 1 - i] = found[i];
	return count;
}

char *module_variable_at(const struct module *module, uint64_t elf_addr)
{
	return debug_info_variable_at(module->info, elf_addr);
}

bool module_has_only_exports(const struct module *module)
{
	return !module->go && debug_info_has_only_exports(module->info);
}

const char *module_problem(const struct module *module)
{
	return debug_info_problem(module->info);
}

static bool next_page_of_code(struct module *module, uint64_t *start)
{
	const struct elf_file *program = debug_info_files(module->info).program;
	uint64_t address = module->next_page;
	while (address != UINT64_MAX && !elf_file_is_code(program, address))
		address = elf_file_next_segment_edge(program, address);
	*start = align_down(address, FRAME_PAGE_SPAN);
	if (*start + FRAME_PAGE_SPAN < *start)
		return false;
	module->next_page = *start + FRAME_PAGE_SPAN;
	return true;
}

static bool choose_page(struct module *module, uint64_t *start)
{
	do {
		if (module->missed_done < module->missed.count)
			*start = module->missed.items[module->missed_done++];
		else if (!next_page_of_code(module, start))
			return false;
	} while (cache_file_has(module->cache, *start));
	return true;
}

/* A page must be what the files held when the cache's file was named after them. */
static bool is_fit_to_keep(const struct debug_info *info)
{
	return debug_info_is_sound(info) && !debug_info_has_changed(info);
}

static bool add_page(struct module *module)
{
	uint64_t start;
	if (!is_fit_to_keep(module->info) || !cache_file_start_writing(module->cache) ||
	    !choose_page(module, &start))
		return false;
	size_t size;
	AUTO_FREE void *page = frame_page_build(module->info, start, &size);
	return is_fit_to_keep(module->info) && cache_file_add(module->cache, start, page, size);
}

bool module_fill_cache(struct module *module)
{
	if (!module || !module->cache || module->allowance_ns <= 0)
		return false;
	int64_t began_ns = clock_ns(CLOCK_MONOTONIC);
	bool is_added = add_page(module);
	module->allowance_ns =
		is_added ? module->allowance_ns - (clock_ns(CLOCK_MONOTONIC) - began_ns) : 0;
	if (module->allowance_ns <= 0)
		cache_file_stop_writing(module->cache);
	return is_added;
}
