/* report/html/threads.h: what the HTML report's thread picker offers. */
#pragma once
#include "common/key_set.h"
#include "formats/profile/labels.h"

#include <jansson.h>

struct page_thread {
	struct entity thread, process;
	double weight; /* What the picker sorts by. */
};

/* Starts as all zeros but for the flag. Names are borrowed from the profiles that were added. */
struct page_threads {
	bool by_name_only; /* Between two runs, nothing else tells that threads correspond. */
	struct key_set keys;
	ARRAY(struct page_thread) all;
};

/* One of the picker's choices. */
struct scope {
	char *label;
	bool *holds; /* By thread; NULL for all of them. */
};

struct scopes {
	ARRAY(struct scope) all;
};

/* Returns each sample's thread, for the caller to free. */
uint32_t *page_threads_add(struct page_threads *threads, const struct profile *profile);
/* A View's `threads`: those that have samples in `part` of a profile that was added. */
json_t *page_threads_in(struct page_threads *threads, const struct profile *part);
void page_threads_free(struct page_threads *threads);

/* As the picker shows it. The caller frees it. */
NEVER_NULL char *entity_label(const char *prefix, struct entity entity);
/* All threads; then the busiest processes, threads of one name, and single threads. */
struct scopes scopes_make(const struct page_threads *threads);
void scopes_free(struct scopes *scopes);
/* A new profile of the scope's samples, or NULL if it has them all. */
struct profile *scope_filter(const struct scope *scope, const struct profile *profile,
			     const uint32_t *thread_of);
/* A View's `threads`. */
json_t *scope_json(const struct scope *scope, const struct page_threads *threads);
