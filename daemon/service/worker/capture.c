#include "daemon/service/worker/capture.h"

#include "common/clock.h"
#include "daemon/collector/heap/memory.h"
#include "daemon/collector/output/writer.h"

#include <utlist.h>

/* Scrapers allow three seconds beyond the duration, and the supervisor needs some of them. */
#define MAX_NAMING_NS (1500 * MILLISECOND_NS)

struct part {
	uint64_t id;
	char *service; /* NULL for all. */
	bool wants_past_heap;
	struct recording *recording;
	struct mailbox *supervisor;
	struct part *prev, *next;
};

static struct part *parts;

static void free_part(struct part *part)
{
	recording_free(part->recording);
	free(part->service);
	free(part);
}

static void hand_in(void *context, int file, const char *failure)
{
	struct part *part = context;
	mailbox_send(part->supervisor,
		     (struct message){ MESSAGE_CAPTURED, part->id, .text = failure }, file);
	free_part(part);
}

static void end(struct part *part, struct mailbox *supervisor)
{
	DL_DELETE(parts, part);
	part->supervisor = supervisor;
	struct recording *recording = part->recording;
	if (!recording->rows) {
		hand_in(part, -1, NULL);
		return;
	}
	part->recording = NULL;
	recording->end_ns = clock_ns(CLOCK_MONOTONIC);
	writer_encode(recording, recording->end_ns + MAX_NAMING_NS, hand_in, part);
}

void worker_captures_take(const struct message *message, struct mailbox *supervisor)
{
	struct part *part;
	DL_SEARCH_SCALAR(parts, part, id, message->id);
	if (message->type == MESSAGE_BEGIN_CAPTURE) {
		part = xcalloc(1, sizeof *part);
		part->id = message->id;
		part->service = message->is_for_one_service ? xstrdup(message->text) : NULL;
		part->wants_past_heap = message->wants_past_heap;
		part->recording = recording_create();
		DL_APPEND(parts, part);
	} else if (part && message->type == MESSAGE_END_CAPTURE) {
		end(part, supervisor);
	} else if (part) {
		DL_DELETE(parts, part);
		free_part(part);
	}
}

static bool is_for(const struct part *part, const char *service)
{
	return !part->service || strcmp(part->service, service) == 0;
}

void worker_captures_add_past_heap(const char *service, const struct process *process)
{
	if (parts && parts->prev->wants_past_heap && is_for(parts->prev, service))
		memory_add_past(process, parts->prev->recording);
}

void worker_captures_add(const char *service, const struct recording *snapshot)
{
	struct part *part;
	DL_FOREACH(parts, part)
		if (is_for(part, service))
			recording_add(part->recording, snapshot);
}

void worker_captures_end_all(struct mailbox *supervisor)
{
	while (parts)
		end(parts, supervisor);
}

bool worker_captures_are_open(void)
{
	return parts;
}
