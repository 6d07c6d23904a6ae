#include "daemon/service/store/sum_plan.h"

#include "common/cleanup.h"
#include "common/text.h"

#include <string.h>

enum {
	FEWEST_OF_SERVICE = 60, /* Fewer windows are read quickly enough. */
	MOST_LISTED = 10000,
};

static int by_path(const void *left, const void *right)
{
	return strcmp(((const struct listed_file *)left)->path,
		      ((const struct listed_file *)right)->path);
}

struct sum_plan sum_plan_of(const struct stock *stock)
{
	struct sum_plan plan = { 0 };
	for (size_t i = stock->next; i < stock->windows.count; i++)
		ARRAY_PUSH(plan.windows,
			   (struct listed_file){ .path = stock->windows.items[i].path });
	if (plan.windows.count)
		qsort(plan.windows.items, plan.windows.count, sizeof *plan.windows.items, by_path);
	plan.places = sum_places_of(plan.windows.items, plan.windows.count);
	ARRAY_FOREACH(place, plan.places)
		key_set_add(&plan.paths, place->path, strlen(place->path));
	return plan;
}

void sum_plan_free(struct sum_plan *plan)
{
	free(plan->windows.items);
	sum_places_free(&plan->places);
	key_set_free(&plan->paths);
}

static bool holds(const struct key_set *paths, const char *path)
{
	return key_set_find(paths, path, strlen(path), &(uint32_t){ 0 });
}

bool sum_plan_has(const struct sum_plan *plan, const char *path)
{
	return holds(&plan->paths, path);
}

/* Whether the window that lies so many places from the first is of the same service. */
static bool has_neighbour(const struct sum_plan *plan, size_t first, ptrdiff_t distance)
{
	const char *path = plan->windows.items[first].path;
	return first + distance < plan->windows.count &&
	       strncmp(path, plan->windows.items[first + distance].path,
		       text_base_name(path) - path) == 0;
}

/* Retention is forever taking from a service's oldest hour and day, which would undo their sums. */
static bool is_worth_it(const struct sum_plan *plan, const struct sum_place *place)
{
	ptrdiff_t before = 0;
	while (before < FEWEST_OF_SERVICE && has_neighbour(plan, place->first, -before - 1))
		before++;
	return before && has_neighbour(plan, place->first, MAX(FEWEST_OF_SERVICE - 1 - before, 0));
}

bool sum_plan_print_jobs(const struct sum_plan *plan, const struct stock *stock,
			 struct sum_wishes wishes, FILE *out)
{
	AUTO(key_set_free) struct key_set stored = { 0 };
	ARRAY_FOREACH(sum, stock->sums)
		key_set_add(&stored, sum->path, strlen(sum->path));
	/* Backwards, a day comes after the hours that it is made of. */
	for (size_t i = plan->places.count, listed = 0; i-- > 0;) {
		const struct sum_place *place = &plan->places.items[i];
		if (place->end_unix_ns < wishes.after_unix_ns ||
		    place->end_unix_ns > wishes.before_unix_ns || holds(&stored, place->path) ||
		    holds(wishes.failed, place->path) || !is_worth_it(plan, place))
			continue;
		if (listed > MOST_LISTED)
			return false;
		fprintf(out, "%u%c%s%c", stock->uid, '\0', place->path, '\0');
		for (size_t window = 0; window < place->count; window++)
			fprintf(out, "%s%c", plan->windows.items[place->first + window].path, '\0');
		fputc('\0', out);
		listed += place->count;
	}
	return true;
}
