#include "daemon/service/message.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/os/fd_passing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <utlist.h>

enum { MESSAGES_PER_TURN = 256 };

#define RETRY_NS (50 * MILLISECOND_NS)

struct envelope {
	struct message message;
	char text[MESSAGE_TEXT_SIZE];
};

struct letter {
	struct envelope envelope;
	int fd;
	struct letter *prev, *next;
};

static void seal(struct envelope *envelope, struct message message)
{
	snprintf(envelope->text, sizeof envelope->text, "%s", message.text ? message.text : "");
	envelope->message = message;
	envelope->message.text = NULL;
}

static bool post(const struct mailbox *mailbox, const struct envelope *envelope, int fd)
{
	return send_with_fd(mailbox->watch.fd, envelope,
			    offsetof(struct envelope, text) + strlen(envelope->text) + 1, fd);
}

static void drop_first(struct mailbox *mailbox)
{
	struct letter *letter = mailbox->unsent;
	DL_DELETE(mailbox->unsent, letter);
	mailbox->unsent_count--;
	close_fd(&letter->fd);
	free(letter);
}

static void send_unsent(void *context)
{
	struct mailbox *mailbox = context;
	if (!mailbox->unsent)
		return;
	while (mailbox->unsent && post(mailbox, &mailbox->unsent->envelope, mailbox->unsent->fd))
		drop_first(mailbox);
	bool is_full = mailbox->unsent && errno == EAGAIN;
	loop_want_writable(&mailbox->watch, is_full);
	/* Nothing tells when the user has fewer descriptors on their way than our limit again. */
	if (mailbox->unsent && !is_full)
		loop_set_timer(&mailbox->retry, clock_ns(CLOCK_MONOTONIC) + RETRY_NS, send_unsent,
			       mailbox);
}

static void attend(void *context)
{
	struct mailbox *mailbox = context;
	send_unsent(mailbox);
	for (int i = 0; i < MESSAGES_PER_TURN; i++) {
		struct envelope envelope;
		AUTO_CLOSE int fd = -1;
		ssize_t size = receive_with_fd(mailbox->watch.fd, &envelope, sizeof envelope,
					       MSG_DONTWAIT, &fd);
		/* The second is said once, ahead of the last messages of a peer that left ours
		 * unread. */
		if (size < 0 && (errno == EAGAIN || errno == ECONNRESET))
			return;
		if (size <= (ssize_t)offsetof(struct envelope, text)) {
			mailbox->on_closed(mailbox->context);
			return;
		}
		((char *)&envelope)[size - 1] = '\0';
		envelope.message.text = envelope.text;
		mailbox->on_message(mailbox->context, &envelope.message, fd);
	}
}

void mailbox_open(struct mailbox *mailbox, int socket)
{
	loop_add(&mailbox->watch, socket, attend, mailbox);
}

void mailbox_close(struct mailbox *mailbox)
{
	loop_cancel_timer(&mailbox->retry);
	while (mailbox->unsent)
		drop_first(mailbox);
	loop_remove(&mailbox->watch);
}

bool mailbox_try_send(struct mailbox *mailbox, struct message message, int fd)
{
	struct envelope envelope;
	seal(&envelope, message);
	send_unsent(mailbox);
	return !mailbox->unsent && post(mailbox, &envelope, fd);
}

void mailbox_send(struct mailbox *mailbox, struct message message, int fd)
{
	if (mailbox_try_send(mailbox, message, fd))
		return;
	struct letter *letter = xcalloc(1, sizeof *letter);
	seal(&letter->envelope, message);
	letter->fd = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
	DL_APPEND(mailbox->unsent, letter);
	mailbox->unsent_count++;
	loop_want_writable(&mailbox->watch, true);
}

size_t mailbox_backlog(const struct mailbox *mailbox)
{
	return mailbox->unsent_count;
}
