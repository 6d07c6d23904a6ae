#include "daemon/service/store/sweep.h"

#include "common/hash_table.h"
#include "common/memory.h"
#include "daemon/service/store/store.h"

/* Once a large store is full, a sweep makes room for many windows at once. */
enum { LARGE_STORE_FILES = 1000, ROOM_DIVISOR = 50 };

struct candidate {
	char *path;
	int64_t written_unix_ns, size;
};

struct holding {
	uid_t uid;
	ARRAY(struct candidate) windows;
	size_t next; /* Those before it have been dealt with. */
	int64_t bytes;
	UT_hash_handle hh;
};

struct sweep {
	const char *folder;
	struct holding *holdings;
	struct sweep_result result;
};

static void note_window(void *context, const struct stored_window *window)
{
	struct sweep *sweep = context;
	struct holding *holding;
	HASH_FIND(hh, sweep->holdings, &window->uid, sizeof window->uid, holding);
	if (!holding) {
		holding = xcalloc(1, sizeof *holding);
		holding->uid = window->uid;
		HASH_ADD(hh, sweep->holdings, uid, sizeof holding->uid, holding);
	}
	ARRAY_PUSH(holding->windows, (struct candidate){ xstrdup(window->path),
							 window->written_unix_ns, window->size });
	holding->bytes += window->size;
	sweep->result.files++;
	sweep->result.bytes += window->size;
}

static int compare_ages(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return a->written_unix_ns == b->written_unix_ns	 ? strcmp(a->path, b->path)
	       : a->written_unix_ns < b->written_unix_ns ? -1
							 : 1;
}

static const struct candidate *oldest_of(const struct holding *holding)
{
	return holding && holding->next < holding->windows.count
		       ? &holding->windows.items[holding->next]
		       : NULL;
}

static void delete_oldest(struct sweep *sweep, struct holding *holding)
{
	const struct candidate *oldest = &holding->windows.items[holding->next++];
	if (!store_remove_window(sweep->folder, oldest->path)) {
		sweep->result.undeletable++;
		return;
	}
	holding->bytes -= oldest->size;
	sweep->result.bytes -= oldest->size;
	sweep->result.files--;
	sweep->result.deleted++;
}

static struct holding *largest_holding(const struct sweep *sweep)
{
	struct holding *largest = sweep->holdings;
	for (struct holding *holding = largest; holding; holding = holding->hh.next)
		if (holding->bytes > largest->bytes)
			largest = holding;
	return largest;
}

static void free_holding(struct holding *holding)
{
	ARRAY_FOREACH(window, holding->windows)
		free(window->path);
	free(holding->windows.items);
	free(holding);
}

struct sweep_result sweep_store(const char *folder, struct sweep_limits limits, int64_t now_unix_ns)
{
	struct sweep sweep = { .folder = folder };
	store_remove_leftovers(folder);
	store_list(folder, note_window, &sweep);
	for (struct holding *holding = sweep.holdings; holding; holding = holding->hh.next) {
		qsort(holding->windows.items, holding->windows.count, sizeof(struct candidate),
		      compare_ages);
		while (limits.age_ns && oldest_of(holding) &&
		       now_unix_ns - oldest_of(holding)->written_unix_ns > limits.age_ns)
			delete_oldest(&sweep, holding);
	}
	if (limits.bytes && sweep.result.bytes > limits.bytes) {
		int64_t room =
			sweep.result.files > LARGE_STORE_FILES ? limits.bytes / ROOM_DIVISOR : 0;
		while (sweep.result.bytes > limits.bytes - room &&
		       oldest_of(largest_holding(&sweep)))
			delete_oldest(&sweep, largest_holding(&sweep));
	}
	HASH_FREE_ALL(sweep.holdings, free_holding);
	return sweep.result;
}
