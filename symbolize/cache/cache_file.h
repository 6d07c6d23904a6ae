/* symbolize/cache/cache_file.h: one module's cached pages, in a file that several processes may use
 * at once. Pages are only ever added, each with a checksum, so a writer may be killed at any
 * moment, and a page that is damaged is merely missing. */
#pragma once
#include "symbolize/dwarf/debug_info.h"

struct cache_file;

/* NULL if the module is not worth caching, or the cache is off. The file is named after the build
 * id and what the debug files hold now, so pages from other debug information are never found. */
struct cache_file *cache_file_open(const struct debug_info *info);
void cache_file_close(struct cache_file *cache); /* Accepts NULL. */

bool cache_file_is_empty(const struct cache_file *cache);
/* Without reading it, so it may yet prove damaged. */
bool cache_file_has(const struct cache_file *cache, uint64_t start);
/* The valid frame page that starts there, until the file is closed; or NULL. */
const void *cache_file_get(struct cache_file *cache, uint64_t start);

/* Becomes the file's one writer, and learns of what others have added. False if that cannot be. */
bool cache_file_start_writing(struct cache_file *cache);
/* False if the page could not be written. */
bool cache_file_add(struct cache_file *cache, uint64_t start, const void *page, size_t size);
void cache_file_stop_writing(struct cache_file *cache);
