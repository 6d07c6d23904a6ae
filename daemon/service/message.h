/* daemon/service/message.h: what the supervisor and a worker tell each other. Both are the same
 * program, so there are no versions. The supervisor trusts nothing that a worker says. */
#pragma once
#include "common/os/event_loop.h"

enum message_type {
	/* To a worker. */
	MESSAGE_CONNECTION, /* A client's is attached. */
	MESSAGE_IDLE_PROCESS,
	MESSAGE_RULE, /* Rules come ahead of the settings that they belong to. */
	MESSAGE_SETTINGS,
	MESSAGE_BEGIN_CAPTURE,
	MESSAGE_END_CAPTURE,
	MESSAGE_CANCEL_CAPTURE,
	MESSAGE_STATUS_POLL,
	MESSAGE_STOP,
	/* From a worker. */
	MESSAGE_LOG,
	MESSAGE_COUNT,
	MESSAGE_WINDOW,	       /* Its file is attached. */
	MESSAGE_CAPTURED,      /* Likewise, unless it is empty; or the text says what failed. */
	MESSAGE_SERVICE,       /* One for each, then... */
	MESSAGE_STATUS_POLLED, /* ...this. */
	MESSAGE_IDLE,
};

enum { MESSAGE_TEXT_SIZE = 2048 };

struct message {
	enum message_type type;
	uint64_t id; /* Of the capture or status poll. */
	union {
		struct {
			int hz, enabled;
		} rule;
		struct {
			int64_t window_ns, max_processes, poll_budget;
		} settings;
		struct {
			int counter;
			int64_t amount;
		} count;
		struct {
			int64_t start_unix_ns, end_unix_ns;
		} window;
		struct {
			int64_t processes, threads, hz, samples, lost_samples;
		} service;
		struct {
			int pid;
			uint64_t rendezvous_address;
		} idle_process;
		struct {
			bool is_for_one_service;
			bool wants_past_heap; /* All that was allocated since each process began. */
		};
		uint64_t connections; /* That an idle worker has been given. */
	};
	const char *text; /* A service, a pattern or a line. NULL arrives as "", and it is lent. */
};

/* One end of the socket between them. Its owner keeps it in place while it is open. */
struct mailbox {
	/* `fd` is lent, and may be -1. The mailbox must stay open. */
	void (*on_message)(void *context, const struct message *message, int fd);
	void (*on_closed)(void *context);
	void *context;

	/* Private. */
	struct watch watch;
	struct timer retry;
	struct letter *unsent;
	size_t unsent_count;
};

void mailbox_open(struct mailbox *mailbox, int socket); /* Takes it over. */
void mailbox_close(struct mailbox *mailbox);

/* Neither waits, and `fd` stays the caller's. The first keeps what cannot go yet. */
void mailbox_send(struct mailbox *mailbox, struct message message, int fd);
bool mailbox_try_send(struct mailbox *mailbox, struct message message, int fd);
size_t mailbox_backlog(const struct mailbox *mailbox); /* How many it keeps. */
