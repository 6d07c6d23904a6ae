/* report/html/page_data.h: the data behind the HTML report, as report/html/page/types.js describes
 * it, and the page that holds it. */
#pragma once
#include "analysis/source.h"
#include "common/file.h"
#include "common/key_set.h"
#include "report/html/values.h"

#include <jansson.h>

struct line_range {
	int64_t first, last;
};

/* Strings are borrowed from the profiles that were added. */
struct page_file {
	const char *path;
	ARRAY(struct line_range) shown;
};

/* Starts as page_create() makes it, and ends in page_finish(). */
struct page {
	json_t *data;
	struct key_set function_keys, frame_keys, file_keys;
	ARRAY(uint32_t) function_of_key;
	ARRAY(struct page_file) files;
	ARRAY(struct value_type) metrics;
	/* Derived profiles add stacks and metrics of their own. These are 0 for the recorded one.
	 */
	int layer;
	ARRAY(int) layer_of_metric;
	uint32_t *stack_of; /* For each sample of the profile that was added last. */
};

struct page page_create(const char *title);
/* All of these come before any stack. A time's unit is the finest that any profile has for it. */
void page_add_metric(struct page *page, const struct value_type *type, bool is_first_shown);

/* One that the picker leaves out: the counts or the CPU time of metric number `owner`. */
void page_add_hidden_metric(struct page *page, const struct value_type *type, size_t owner,
			    const char *role);

enum page_side { PAGE_NEW, PAGE_OLD };

/* The profile has all of the metrics of the page's present layer. `thread_of` numbers each sample's
 * thread. A diff adds its old side last. */
void page_add_stacks(struct page *page, const struct profile *profile, const uint32_t *thread_of,
		     enum page_side side);
/* The number of a function that was on those stacks, or else of the one most like it. -1 if there
 * is none, as for start-up code. */
int64_t page_find_function(const struct page *page, const char *name, const char *file);
/* Adds a choice to the thread picker. Takes `views`, which has one for each metric. */
void page_add_scope(struct page *page, const char *label, json_t *views);
/* Frees the page and returns its HTML, whose data the caller frees. */
struct bytes page_finish(struct page *page, struct sources *sources);

/* A View with no rows yet. */
json_t *page_view(int64_t total, int64_t old_total);
PRINTF_LIKE(3) void page_add_fact(json_t *view, const char *label, const char *format, ...);
