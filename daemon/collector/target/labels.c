#include "daemon/collector/target/labels.h"

#include "daemon/collector/aggregate/folding.h"

enum { MAX_LABELLED_THREADS = 1 << 16 };

/* One for each thread that has set any. */
struct program_labels {
	uint32_t tid;
	uint64_t store_address;
	struct label_set *of_tick, *of_sleep;
	UT_hash_handle hh;
};

static struct program_labels *find(const struct process *process, uint32_t tid)
{
	struct program_labels *labels;
	HASH_FIND(hh, process->labels, &tid, sizeof tid, labels);
	return labels;
}

/* `bytes` need not be well formed. */
static void assign(const struct process *process, struct label_set **slot, const char *bytes,
		   size_t size)
{
	char text[WIRE_LABEL_BYTES + 3] = "";
	memcpy(text, bytes, MIN(size, WIRE_LABEL_BYTES));
	const char *end = text;
	while (*end && *next_string(end))
		end = next_string(next_string(end));
	text[end - text] = '\0';
	struct label_set *earlier = *slot;
	*slot = *text ? folding_label_set(text, process->recording) : NULL;
	label_set_release(earlier);
}

void labels_take(struct process *process, const struct wire_labels *record)
{
	struct program_labels *labels = find(process, record->tid);
	if (!labels && HASH_COUNT(process->labels) >= MAX_LABELLED_THREADS)
		return;
	if (!labels) {
		labels = xcalloc(1, sizeof *labels);
		labels->tid = record->tid;
		HASH_ADD(hh, process->labels, tid, sizeof labels->tid, labels);
	}
	labels->store_address = record->address;
	assign(process, &labels->of_tick, record->text,
	       record->header.size - offsetof(struct wire_labels, text));
}

void labels_read_for_sleep(const struct process *process, uint32_t tid)
{
	struct program_labels *labels = find(process, tid);
	struct wire_label_store store;
	if (labels && process_read(process, labels->store_address, &store, sizeof store))
		assign(process, &labels->of_sleep, store.texts[store.current % 2],
		       WIRE_LABEL_BYTES);
	else if (labels)
		assign(process, &labels->of_sleep, "", 0);
}

struct label_set *labels_of_tick(const struct process *process, uint32_t tid)
{
	const struct program_labels *labels = find(process, tid);
	return labels ? labels->of_tick : NULL;
}

struct label_set *labels_of_sleep(const struct process *process, uint32_t tid)
{
	const struct program_labels *labels = find(process, tid);
	return labels ? labels->of_sleep : NULL;
}

static void free_labels(struct program_labels *labels)
{
	label_set_release(labels->of_tick);
	label_set_release(labels->of_sleep);
	free(labels);
}

void labels_forget_thread(struct process *process, uint32_t tid)
{
	struct program_labels *labels = find(process, tid);
	if (labels) {
		HASH_DEL(process->labels, labels);
		free_labels(labels);
	}
}

void labels_free(struct process *process)
{
	HASH_FREE_ALL(process->labels, free_labels);
}
