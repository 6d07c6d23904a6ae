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
#define FIRST_TIMEOUT_NS (3 * SECOND_NS) /* For a ring that nobody has taken. */
#define LONGEST_TIMEOUT_NS (60 * SECOND_NS)
#define WAIT_SLICE_NS (50 * MILLISECOND_NS)
#define MAX_SILENCE_AT_EXIT_NS (2 * SECOND_NS)
#define MAX_WAIT_AT_EXIT_NS (30 * SECOND_NS)

READ_BY_TICK static struct connection connections[2];
READ_BY_TICK static _Atomic(struct connection *) current;
static _Atomic uint8_t no_hints[MARK_HINTS];
_Atomic(const _Atomic uint8_t *) connection_hints = no_hints;
static uint32_t epoch;
static atomic_bool connecting;
static int64_t last_attempt_ns;

ON_TICK_PATH struct connection *connection_current(void)
{
	return atomic_load_explicit(&current, memory_order_acquire);
}

static bool has_lost_its_reader(const struct connection *connection)
{
	uint32_t reader = connection->ring.control->reader_pid;
	return connection->broken ||
	       (reader && connection->peer && kernel_call(kill, reader, 0) == -ESRCH);
}

/* A service's worker may end, or refuse us, while the same process goes on listening. */
static bool is_abandoned(const struct connection *connection)
{
	static int64_t timeout_ns = FIRST_TIMEOUT_NS;
	if (connection->broken || connection->ring.control->reader_pid || connection->socket >= 0 ||
	    !connect_aims_at_service()) {
		timeout_ns = FIRST_TIMEOUT_NS;
		return has_lost_its_reader(connection);
	}
	if (last_attempt_ns - connection->ring.control->resumed_ns < timeout_ns)
		return false;
	timeout_ns = MIN(2 * timeout_ns, LONGEST_TIMEOUT_NS);
	return true;
}

/* The caller holds `connecting`, or is alone. */
static enum connection_outcome replace_connection(bool resumed)
{
	struct connection *old = connection_current(), fresh;
	enum connection_outcome outcome = connect_to_collector(
		&fresh, epoch + 1, resumed, old && !is_abandoned(old) ? old->peer : -1);
	if (outcome != CONNECTION_OPEN)
		return outcome;

	struct connection *slot = &connections[++epoch % 2];
	/* A thread may have been stopped in the middle of a record, so the addresses of the
	 * connection before last stay valid, though its pages are given back. */
	if (slot->ring.control)
		kernel_call(mmap, slot->ring.control, connection_mapping_size(slot),
			    PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
	memcpy(slot, &fresh, sizeof fresh);
	atomic_store(&current, slot);
	connection_hints = slot->ring.control->marks.hints;
	rendezvous.ring = (uintptr_t)slot->ring.control;
	if (old)
		socket_transport_close(old);
	return CONNECTION_OPEN;
}

enum connection_outcome connection_open(void)
{
	return replace_connection(false);
}

void connection_after_fork(void)
{
	struct connection *inherited = atomic_exchange(&current, NULL);
	connection_hints = no_hints;
	rendezvous.ring = 0;
	tracer_leave_to_program(false);
	if (inherited)
		socket_transport_close(inherited);
	for (size_t i = 0; i < COUNT_OF(connections); i++) {
		if (connections[i].ring.control)
			own_unmap(connections[i].ring.control,
				  connection_mapping_size(&connections[i]));
		connections[i].ring.control = NULL;
	}
	unlock(&connecting);
	if (inherited)
		connection_open();
}

static void reopen(void *unused)
{
	(void)unused;
	replace_connection(true);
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

ON_TICK_PATH struct connection *connection_maintain(struct connection_watch *watch,
						    int64_t weight_ns)
{
	struct connection *connection = connection_current();
	if (connection && !connection->broken) {
		if (tracer_is_wanted(connection->ring.control))
			tracer_answer(connection->ring.control, connection->peer);
		uint32_t heartbeat = atomic_load_explicit(&connection->ring.control->heartbeat,
							  memory_order_relaxed);
		if (heartbeat != watch->heartbeat)
			*watch = (struct connection_watch){ .heartbeat = heartbeat };
		else
			watch->silent_cpu_ns += weight_ns;
		if (watch->silent_cpu_ns < SUSPICIOUS_CPU_NS)
			return connection;
	}

	int64_t now_ns = kernel_clock_ns(CLOCK_MONOTONIC);
	if (!watch->silent_since_ns)
		watch->silent_since_ns = now_ns;
	if (!connection || now_ns - watch->silent_since_ns >= RETRY_NS ||
	    has_lost_its_reader(connection))
		reconnect(now_ns, RETRY_NS);
	return connection_current();
}

struct connection *connection_for_final_records(bool insist)
{
	struct connection *connection = connection_current();
	if (connection && connection->socket >= 0)
		socket_transport_pump(connection);
	if (insist && (!connection || connection->broken))
		reconnect(kernel_clock_ns(CLOCK_MONOTONIC), 0);
	return connection_current();
}

ON_TICK_PATH void connection_commit(struct connection *connection, struct wire_header *record)
{
	ring_commit(&connection->ring, record);
	if (connection->socket >= 0)
		socket_transport_pump(connection);
}

static bool send_parts(struct connection *connection, struct wire_header header, const void *body,
		       size_t size)
{
	if (!connection || !ring_put(&connection->ring, header.type, header.flags, body, size))
		return false;
	if (connection->socket >= 0)
		socket_transport_pump(connection);
	return true;
}

bool connection_send(struct connection *connection, const struct wire_header *record)
{
	return send_parts(connection, *record, record + 1, record->size - sizeof *record);
}

void connection_warn(const char *text)
{
	send_parts(connection_current(), (struct wire_header){ .type = WIRE_WARNING }, text,
		   strlen(text) + 1);
}

static bool wait_a_slice(struct connection *connection, uint32_t notice)
{
	struct timespec slice = timespec_from_ns(WAIT_SLICE_NS);
	if (connection->socket >= 0)
		return socket_transport_wait(connection, &slice);
	long result = kernel_call(futex, &connection->ring.control->notice_kind, FUTEX_WAIT, notice,
				  &slice);
	return result == 0 || result == -ETIMEDOUT || result == -EAGAIN || result == -EINTR;
}

enum wire_notice_kind connection_await_outcome(struct connection *connection)
{
	struct ring_control *control = connection->ring.control;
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
		if (now_ns - heard_ns > MAX_SILENCE_AT_EXIT_NS || connection->broken)
			return WIRE_NOTICE_NONE;
		if (now_ns < 0 || now_ns - began_ns > MAX_WAIT_AT_EXIT_NS || !can_wait)
			return WIRE_NOTICE_WORKING;
		can_wait = wait_a_slice(connection, notice);
	}
}
