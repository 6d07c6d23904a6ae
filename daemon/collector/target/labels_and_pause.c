#include "daemon/collector/target/labels_and_pause.h"

#include "common/cleanup.h"
#include "daemon/collector/aggregate/folding.h"
#include "daemon/collector/offcpu/long_sleepers.h"
#include "daemon/collector/offcpu/poller.h"

enum { MAX_LABELLED_THREADS = 1 << 16 };

struct labelled_thread {
	uint32_t tid;
	uint64_t store_address;
	struct stack *of_ticks, *of_sleep; /* Of the labels' frame alone; NULL without labels. */
	UT_hash_handle hh;
};

struct steering {
	struct labelled_thread *threads;
	uint64_t pause_address;
	bool is_paused;
};

static struct steering *steering_of(struct client *client)
{
	struct steering **steering = &client->origin->steering;
	return *steering ?: (*steering = xcalloc(1, sizeof **steering));
}

static struct labelled_thread *find_thread(const struct client *client, uint32_t tid)
{
	struct labelled_thread *thread = NULL;
	if (client->origin->steering)
		HASH_FIND(hh, client->origin->steering->threads, &tid, sizeof tid, thread);
	return thread;
}

static void free_thread(struct labelled_thread *thread)
{
	stack_release(thread->of_ticks);
	stack_release(thread->of_sleep);
	free(thread);
}

void steering_forget_thread(struct client *client, uint32_t tid)
{
	struct labelled_thread *thread = find_thread(client, tid);
	if (thread) {
		HASH_DEL(client->origin->steering->threads, thread);
		free_thread(thread);
	}
}

void steering_free(struct steering *steering)
{
	if (steering)
		HASH_FREE_ALL(steering->threads, free_thread);
	free(steering);
}

/* `bytes` need not be well formed. */
static void assign_labels(const struct client *client, struct stack **slot, const char *bytes,
			  size_t size)
{
	char text[WIRE_LABEL_BYTES + 3] = "";
	memcpy(text, bytes, MIN(size, WIRE_LABEL_BYTES));
	char *end = text;
	while (*end && end[strlen(end) + 1]) {
		end += strlen(end) + 1;
		end += strlen(end) + 1;
	}
	*end = '\0';
	struct frame *frame = *text ? folding_frame_for_labels(text, client->recording) : NULL;
	AUTO_STACK struct stack *labels = frame ? stack_of(&frame, 1) : NULL;
	stack_assign(slot, labels);
}

void steering_take_labels(struct client *client, const struct wire_labels *record)
{
	struct steering *steering = steering_of(client);
	struct labelled_thread *thread = find_thread(client, record->tid);
	if (!thread && HASH_COUNT(steering->threads) >= MAX_LABELLED_THREADS)
		return;
	if (!thread) {
		thread = xcalloc(1, sizeof *thread);
		thread->tid = record->tid;
		HASH_ADD(hh, steering->threads, tid, sizeof thread->tid, thread);
	}
	thread->store_address = record->address;
	assign_labels(client, &thread->of_ticks, record->text,
		      record->header.size - offsetof(struct wire_labels, text));
}

void steering_read_labels(const struct thread *thread)
{
	struct labelled_thread *labelled = find_thread(thread->client, thread->tid);
	struct wire_label_store store;
	if (!labelled)
		return;
	if (pread(thread->client->memory_fd, &store, sizeof store,
		  (off_t)labelled->store_address) == sizeof store)
		assign_labels(thread->client, &labelled->of_sleep, store.texts[store.current % 2],
			      WIRE_LABEL_BYTES);
	else
		stack_clear(&labelled->of_sleep);
}

/* Long sleepers are polled seldom, and their time until now belongs to the earlier state. */
static void set_paused(struct client *client, bool is_paused)
{
	if (steering_of(client)->is_paused == is_paused)
		return;
	for (struct thread *thread = client->threads; thread; thread = thread->hh.next) {
		long_sleepers_wake(thread);
		if (thread->polled.skipped_ns && !thread->is_finished) {
			thread->polled.backoff_ns = 0;
			poller_poll(thread, 0);
		}
	}
	client->origin->steering->is_paused = is_paused;
}

void steering_take_pause(struct client *client, const struct wire_pause *record)
{
	steering_of(client)->pause_address = record->address;
	set_paused(client, record->is_paused);
}

void steering_read_pause(struct client *client)
{
	const struct steering *steering = client->origin->steering;
	uint32_t is_paused;
	if (steering && steering->pause_address && client->has_wall &&
	    pread(client->memory_fd, &is_paused, sizeof is_paused,
		  (off_t)steering->pause_address) == sizeof is_paused)
		set_paused(client, is_paused);
}

bool steering_is_paused(const struct client *client)
{
	return client->origin->steering && client->origin->steering->is_paused;
}

static struct stack *with_labels(struct stack *stack, const struct stack *labels)
{
	if (!labels)
		return stack_hold(stack);
	AUTO_FREE struct frame **frames = xreallocarray(NULL, stack->depth + 1, sizeof *frames);
	memcpy(frames, stack->frames, stack->depth * sizeof *frames);
	frames[stack->depth] = labels->frames[0];
	return stack_of(frames, stack->depth + 1);
}

struct stack *steering_file_tick(const struct thread *thread, struct stack *stack)
{
	const struct labelled_thread *labelled = find_thread(thread->client, thread->tid);
	return with_labels(stack, labelled ? labelled->of_ticks : NULL);
}

struct stack *steering_file_sleep(const struct thread *thread, struct stack *stack)
{
	const struct labelled_thread *labelled = find_thread(thread->client, thread->tid);
	return steering_is_paused(thread->client)
		       ? paused_stack()
		       : with_labels(stack, labelled ? labelled->of_sleep : NULL);
}

static struct frame *paused_frame(void)
{
	static struct frame *marker;
	return marker ?: (marker = marker_frame("paused"));
}

struct stack *paused_stack(void)
{
	return stack_of(&(struct frame *){ paused_frame() }, 1);
}

bool stack_is_paused(const struct stack *stack)
{
	return stack->frames[0] == paused_frame();
}
