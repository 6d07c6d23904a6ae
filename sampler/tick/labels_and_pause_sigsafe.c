#include "sampler/tick/labels_and_pause.h"

#include "common/numbers.h"
#include "common/tick_path.h"
#include "sampler/instrument/calls.h"
#include "sampler/modules/coarse_clock.h"
#include "sampler/sys/settings.h"
#include "sampler/sys/try_lock.h"
#include "sampler/thread/thread.h"
#include "sampler/transport/rendezvous.h"

#include <string.h>

/* Beyond this the collector goes by the memory alone, and the ring is kept for samples. */
enum { MAX_PAUSE_RECORDS_PER_BEAT = 16 };

READ_BY_TICK static _Atomic uint32_t is_paused;
READ_BY_TICK static bool was_ever_paused;
static uint32_t pause_epoch;
READ_BY_TICK static int (*_Atomic filter)(void *);
static void *filter_argument;
READ_BY_TICK static _Atomic uint32_t filter_calls, kept_ticks; /* The first are those under way. */

static void report_pause(struct connection *connection)
{
	struct wire_pause record = { .header = { .size = sizeof record, .type = WIRE_PAUSE },
				     .address = (uintptr_t)&is_paused,
				     .is_paused = is_paused };
	if (connection_send(connection, &record.header))
		pause_epoch = connection->epoch;
}

void sampling_pause(bool paused)
{
	static uint32_t heartbeat, records;
	if (atomic_exchange(&is_paused, paused) == paused)
		return;
	was_ever_paused = true;
	rendezvous.pause = (uintptr_t)&is_paused;
	calls_pause(paused);
	struct connection *connection = connection_current();
	if (!connection)
		return;
	uint32_t now = connection->ring.control->heartbeat;
	records = now == heartbeat ? records + 1 : 0;
	heartbeat = now;
	if (records < MAX_PAUSE_RECORDS_PER_BEAT)
		report_pause(connection);
	else
		pause_epoch = 0; /* The next tick has the last word. */
}

static size_t size_of_label(const char *label)
{
	size_t key_size = strlen(label) + 1;
	return key_size + strlen(label + key_size) + 1;
}

static void report_labels(struct thread *thread, struct connection *connection)
{
	struct thread_labels *labels = &thread->labels;
	const char *text = labels->store.texts[labels->store.current];
	size_t size = 0;
	while (text[size])
		size += size_of_label(text + size);
	struct wire_labels *record =
		ring_reserve(&connection->ring, WIRE_LABELS, sizeof *record + size + 1);
	if (!record)
		return;
	labels->has_changed = false;
	labels->epoch = connection->epoch;
	record->tid = thread->tid;
	record->address = (uintptr_t)&labels->store;
	memcpy(record->text, text, size + 1);
	connection_commit(connection, &record->header);
}

/* Returns the size. */
static size_t copy_other_labels(char *to, const char *from, const char *key)
{
	size_t used = 0;
	for (size_t size; key && *from; from += size) {
		size = size_of_label(from);
		if (memcmp(from, key, strlen(from) + 1) != 0) {
			memcpy(to + used, from, size);
			used += size;
		}
	}
	return used;
}

bool labels_set(const char *key, const char *value)
{
	struct thread *thread = current_thread;
	if (!thread || settings.exact_modes || !try_lock(&thread->labels.is_being_written))
		return false;
	struct wire_label_store *store = &thread->labels.store;
	char *text = store->texts[!store->current];
	size_t used = copy_other_labels(text, store->texts[store->current], key);
	size_t key_size = key ? strlen(key) + 1 : 0, value_size = value ? strlen(value) + 1 : 0;
	bool fits = value_size <= 1 || used + key_size + value_size <= WIRE_LABEL_BYTES;
	if (fits && key && value_size > 1) {
		memcpy(text + used, key, key_size);
		memcpy(text + used + key_size, value, value_size);
		used += key_size + value_size;
	}
	text[used] = '\0';
	atomic_signal_fence(memory_order_seq_cst);
	store->current = !store->current;
	atomic_signal_fence(memory_order_seq_cst);
	thread->labels.has_changed = true;
	struct connection *connection = connection_current();
	if (connection && thread->epoch == connection->epoch &&
	    thread->labels.epoch != connection->epoch)
		report_labels(thread, connection);
	unlock(&thread->labels.is_being_written);
	return fits;
}

bool sampling_is_paused(void)
{
	return is_paused;
}

void labels_after_fork(void)
{
	filter_calls = 0;
	struct connection *connection = connection_current();
	if (connection && was_ever_paused)
		report_pause(connection);
	if (connection && current_thread && current_thread->labels.epoch)
		report_labels(current_thread, connection);
}

void thread_filter_set(int (*keeps)(void *), void *argument)
{
	filter = NULL;
	filter_argument = keeps ? argument : filter_argument;
	filter = keeps;
}

bool thread_filter_lingers(void)
{
	return !filter && filter_calls;
}

static bool filter_keeps_tick(void)
{
	filter_calls++;
	int (*keeps)(void *) = filter;
	bool is_kept = !keeps || keeps(filter_argument);
	filter_calls--;
	return is_kept;
}

uint32_t ticks_kept(void)
{
	return kept_ticks;
}

ON_TICK_PATH bool sample_is_admitted(struct thread *thread, struct connection *connection,
				     int64_t weight_ns)
{
	if (was_ever_paused && pause_epoch != connection->epoch)
		report_pause(connection);
	if (is_paused || (filter && !filter_keeps_tick())) {
		struct wire_sample sample = { .header = { .size = sizeof sample,
							  .type = WIRE_SAMPLE,
							  .flags = WIRE_SAMPLE_PAUSED },
					      .tid = thread->tid,
					      .weight_ns = weight_ns,
					      .time_ns = coarse_clock_ns() };
		connection_send(connection, &sample.header);
		return false;
	}
	const struct thread_labels *labels = &thread->labels;
	if (labels->has_changed || (labels->epoch && labels->epoch != connection->epoch))
		report_labels(thread, connection);
	kept_ticks++;
	return true;
}
