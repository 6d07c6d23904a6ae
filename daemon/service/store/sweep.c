#include "daemon/service/store/sweep.h"

#include "common/cleanup.h"
#include "daemon/service/store/store.h"

/* Once a large store is full, a sweep makes room for many windows at once. */
enum { LARGE_STORE_FILES = 1000, ROOM_DIVISOR = 50 };
#define JUST_ENDED_NS (3600 * SECOND_NS)

struct sweep {
	const char *folder;
	struct stock *stocks;
	struct sweep_result result;
};

static void note_window(void *context, const struct stored_window *window)
{
	struct sweep *sweep = context;
	struct stock *stock;
	HASH_FIND(hh, sweep->stocks, &window->uid, sizeof window->uid, stock);
	if (!stock) {
		stock = xcalloc(1, sizeof *stock);
		stock->uid = window->uid;
		HASH_ADD(hh, sweep->stocks, uid, sizeof stock->uid, stock);
	}
	struct stocked_file file = { xstrdup(window->path), window->written_unix_ns, window->size };
	if (window->start_unix_ns)
		ARRAY_PUSH(stock->windows, file);
	else
		ARRAY_PUSH(stock->sums, file);
	stock->bytes += window->size;
	sweep->result.files += window->start_unix_ns != 0;
	sweep->result.bytes += window->size;
}

static int compare_ages(const void *left, const void *right)
{
	const struct stocked_file *a = left, *b = right;
	return a->written_unix_ns == b->written_unix_ns	 ? strcmp(a->path, b->path)
	       : a->written_unix_ns < b->written_unix_ns ? -1
							 : 1;
}

static const struct stocked_file *oldest_of(const struct stock *stock)
{
	return stock && stock->next < stock->windows.count ? &stock->windows.items[stock->next]
							   : NULL;
}

static void delete_oldest(struct sweep *sweep, struct stock *stock)
{
	const struct stocked_file *oldest = &stock->windows.items[stock->next++];
	if (!store_remove_file(sweep->folder, oldest->path)) {
		sweep->result.undeletable++;
		return;
	}
	stock->bytes -= oldest->size;
	sweep->result.bytes -= oldest->size;
	sweep->result.files--;
	sweep->result.deleted++;
}

static void delete_stale_sums(struct sweep *sweep, struct stock *stock, const struct sum_plan *plan)
{
	size_t kept = 0;
	ARRAY_FOREACH(sum, stock->sums) {
		if (sum_plan_has(plan, sum->path) || !store_remove_file(sweep->folder, sum->path)) {
			stock->sums.items[kept++] = *sum;
			continue;
		}
		stock->bytes -= sum->size;
		sweep->result.bytes -= sum->size;
		free(sum->path);
	}
	stock->sums.count = kept;
}

static struct stock *largest_stock(const struct sweep *sweep)
{
	struct stock *largest = sweep->stocks;
	for (struct stock *stock = largest; stock; stock = stock->hh.next)
		if (stock->bytes > largest->bytes)
			largest = stock;
	return largest;
}

static void free_stock(struct stock *stock)
{
	ARRAY_FOREACH(window, stock->windows)
		free(window->path);
	ARRAY_FOREACH(sum, stock->sums)
		free(sum->path);
	free(stock->windows.items);
	free(stock->sums.items);
	free(stock);
}

static bool is_too_large(const struct sweep *sweep, struct sweep_limits limits)
{
	return limits.bytes && sweep->result.bytes > limits.bytes;
}

static void make_room(struct sweep *sweep, struct sweep_limits limits)
{
	/* No window should go for the sake of a sum that is out of date. */
	for (struct stock *stock = sweep->stocks; stock; stock = stock->hh.next) {
		AUTO(sum_plan_free) struct sum_plan plan = sum_plan_of(stock);
		delete_stale_sums(sweep, stock, &plan);
	}
	if (!is_too_large(sweep, limits))
		return;
	int64_t room = sweep->result.files > LARGE_STORE_FILES ? limits.bytes / ROOM_DIVISOR : 0;
	while (sweep->result.bytes > limits.bytes - room && oldest_of(largest_stock(sweep)))
		delete_oldest(sweep, largest_stock(sweep));
}

struct sweep_result sweep_store(const char *folder, struct sweep_limits limits, int64_t now_unix_ns,
				struct sum_wishes wishes, FILE *jobs)
{
	struct sweep sweep = { .folder = folder };
	store_take_stock(folder, note_window, &sweep);
	for (struct stock *stock = sweep.stocks; stock; stock = stock->hh.next) {
		if (stock->windows.count)
			qsort(stock->windows.items, stock->windows.count,
			      sizeof *stock->windows.items, compare_ages);
		while (limits.age_ns && oldest_of(stock) &&
		       now_unix_ns - oldest_of(stock)->written_unix_ns > limits.age_ns)
			delete_oldest(&sweep, stock);
	}
	if (is_too_large(&sweep, limits))
		make_room(&sweep, limits);
	/* Nor for the sums of the past. A full store gets them as it turns over. */
	if (!sweep_has_room(sweep.result.bytes, limits))
		wishes.after_unix_ns = wishes.before_unix_ns - JUST_ENDED_NS;
	for (struct stock *stock = sweep.stocks; stock; stock = stock->hh.next) {
		AUTO(sum_plan_free) struct sum_plan plan = sum_plan_of(stock);
		delete_stale_sums(&sweep, stock, &plan);
		sweep.result.has_more_jobs |= !sum_plan_print_jobs(&plan, stock, wishes, jobs);
	}
	HASH_FREE_ALL(sweep.stocks, free_stock);
	return sweep.result;
}
