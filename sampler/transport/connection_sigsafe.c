#include "sampler/transport/connection.h"

#include "common/clock.h"
#include "common/tick_path.h"
#include "sampler/sys/kernel.h"
#include "sampler/sys/own_memory.h"
#include "sampler/sys/try_lock.h"
#include "sampler/transport/connect.h"
#include "sampler/transport/rendezvous.h"
#include "sampler/transport/socket_transport.h"
#include "sampler/transport/tracer.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>

#define SUSPICIOUS_CPU_NS (20 * MILLISECOND_NS) /* Spares the handler reading a clock. */
#define RETRY_NS SECOND_NS
#define FIRST_PATIENCE_NS (3 * SECOND_NS) /* For a ring that nobody has taken. */
#define LONGEST_PATIENCE_NS (60 * SECOND_NS)
#define WAIT_SLICE_NS (50 * MILLISECOND_NS)
#define MAX_SILENCE_AT_EXIT_NS (2 * SECOND_NS)
#define MAX_WAIT_AT_EXIT_NS (30 * SECOND_NS)

READ_BY_TICK static struct link links[2];
READ_BY_TICK static _Atomic(struct link *) current;
static uint32_t epoch;
static atomic_bool connecting;
static int64_t last_attempt_ns;

ON_TICK_PATH struct link *link_current(void)
{
	return atomic_load_explicit(&current, memory_order_acquire);
}

static bool has_lost_its_reader(const struct link *link)
{
	uint32_t reader = link->ring.control->reader_pid;
	return link->broken || (reader && link->peer && kernel_call(kill, reader, 0) == -ESRCH);
}

/* A service's worker may end, or refuse us, while the same process goes on listening. */
static bool is_abandoned(const struct link *link)
{
	static int64_t patience_ns = FIRST_PATIENCE_NS;
	if (link->broken || link->ring.control->reader_pid || link->socket >= 0 ||
	    !connect_aims_at_service()) {
		patience_ns = FIRST_PATIENCE_NS;
		return has_lost_its_reader(link);
	}
	if (last_attempt_ns - link->ring.control->resumed_ns < patience_ns)
		return false;
	patience_ns = MIN(2 * patience_ns, LONGEST_PATIENCE_NS);
	return true;
}

/* The caller holds `connecting`, or is alone. */
static enum link_outcome replace_link(bool resumed)
{
	struct link *old = link_current(), fresh;
	enum link_outcome outcome = connect_link(&fresh, epoch + 1, resumed,
						 old && !is_abandoned(old) ? old->peer : -1);
	if (outcome != LINK_OPEN)
		return outcome;

	struct link *slot = &links[++epoch % 2];
	/* A thread may have been stopped in the middle of a record, so the addresses of the link
	 * before last stay valid, though its pages are given back. */
	if (slot->ring.control)
		kernel_call(mmap, slot->ring.control, link_mapping_size(slot),
			    PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
	memcpy(slot, &fresh, sizeof fresh);
	atomic_store(&current, slot);
	card.ring = (uintptr_t)slot->ring.control;
	if (old)
		socket_transport_close(old);
	return LINK_OPEN;
}

enum link_outcome link_open(void)
{
	return replace_link(false);
}

void link_after_fork(void)
{
	struct link *inherited = atomic_exchange(&current, NULL);
	card.ring = 0;
	tracer_leave_to_program(false);
	if (inherited)
		socket_transport_close(inherited);
	for (size_t i = 0; i < COUNT_OF(links); i++) {
		if (links[i].ring.control)
			own_unmap(links[i].ring.control, link_mapping_size(&links[i]));
		links[i].ring.control = NULL;
	}
	unlock(&connecting);
	if (inherited)
		link_open();
}

static void reopen(void *unused)
{
	(void)unused;
	replace_link(true);
}

static void reconnect(int64_t now_ns, int64_t pause_ns)
{
	if (now_ns < 0 || !try_lock(&connecting))
		return;
	if (now_ns - last_attempt_ns >= pause_ns) {
		last_attempt_ns = now_ns;
		if (connect_keeps_socket())
			reopen(NULL);
		else
			run_aside(reopen, NULL);
	}
	unlock(&connecting);
}

ON_TICK_PATH struct link *link_maintain(struct link_watch *watch, int64_t weight_ns)
{
	struct link *link = link_current();
	if (link && !link->broken) {
		if (tracer_is_wanted(link->ring.control))
			tracer_answer(link->ring.control, link->peer);
		uint32_t heartbeat =
			atomic_load_explicit(&link->ring.control->heartbeat, memory_order_relaxed);
		if (heartbeat != watch->heartbeat)
			*watch = (struct link_watch){ .heartbeat = heartbeat };
		else
			watch->silent_cpu_ns += weight_ns;
		if (watch->silent_cpu_ns < SUSPICIOUS_CPU_NS)
			return link;
	}

	int64_t now_ns = kernel_clock_ns(CLOCK_MONOTONIC);
	if (!watch->silent_since_ns)
		watch->silent_since_ns = now_ns;
	if (!link || now_ns - watch->silent_since_ns >= RETRY_NS || has_lost_its_reader(link))
		reconnect(now_ns, RETRY_NS);
	return link_current();
}

struct link *link_for_last_words(bool insist)
{
	struct link *link = link_current();
	if (link && link->socket >= 0)
		socket_transport_pump(link);
	if (insist && (!link || link->broken))
		reconnect(kernel_clock_ns(CLOCK_MONOTONIC), 0);
	return link_current();
}

ON_TICK_PATH void link_commit(struct link *link, struct wire_header *record)
{
	ring_commit(&link->ring, record);
	if (link->socket >= 0)
		socket_transport_pump(link);
}

static bool send_parts(struct link *link, struct wire_header header, const void *body, size_t size)
{
	if (!link || !ring_put(&link->ring, header.type, header.flags, body, size))
		return false;
	if (link->socket >= 0)
		socket_transport_pump(link);
	return true;
}

bool link_send(struct link *link, const struct wire_header *record)
{
	return send_parts(link, *record, record + 1, record->size - sizeof *record);
}

void link_warn(const char *text)
{
	send_parts(link_current(), (struct wire_header){ .type = WIRE_WARNING }, text,
		   strlen(text) + 1);
}

static bool wait_a_slice(struct link *link, uint32_t notice)
{
	struct timespec slice = timespec_from_ns(WAIT_SLICE_NS);
	if (link->socket >= 0)
		return socket_transport_wait(link, &slice);
	long result =
		kernel_call(futex, &link->ring.control->notice_kind, FUTEX_WAIT, notice, &slice);
	return result == 0 || result == -ETIMEDOUT || result == -EAGAIN || result == -EINTR;
}

enum wire_notice_kind link_await_outcome(struct link *link)
{
	struct ring_control *control = link->ring.control;
	uint32_t heartbeat = control->heartbeat;
	int64_t began_ns = kernel_clock_ns(CLOCK_MONOTONIC), heard_ns = began_ns;
	for (bool can_wait = true;;) {
		uint32_t notice = control->notice_kind;
		if (notice == WIRE_NOTICE_WRITTEN || notice == WIRE_NOTICE_FAILED ||
		    notice == WIRE_NOTICE_RESCUED)
			return notice;
		int64_t now_ns = kernel_clock_ns(CLOCK_MONOTONIC);
		if (heartbeat != control->heartbeat) {
			heartbeat = control->heartbeat;
			heard_ns = now_ns;
		}
		if (now_ns - heard_ns > MAX_SILENCE_AT_EXIT_NS || link->broken)
			return WIRE_NOTICE_NONE;
		if (now_ns < 0 || now_ns - began_ns > MAX_WAIT_AT_EXIT_NS || !can_wait)
			return WIRE_NOTICE_WORKING;
		can_wait = wait_a_slice(link, notice);
	}
}
