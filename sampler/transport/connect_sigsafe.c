#include "sampler/transport/connect.h"

#include "common/clock.h"
#include "common/numbers.h"
#include "sampler/sys/own_memory.h"
#include "sampler/sys/process_state.h"
#include "sampler/sys/settings.h"
#include "sampler/transport/rendezvous.h"
#include "sampler/transport/socket_transport.h"
#include "sampler/transport/tracer.h"
#include "sampler/transport/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* Only a backlog touches more than the ring's first pages. */
enum { RING_CAPACITY = 1 << 20, FAST_RING_CAPACITY = 4 << 20 };
#define FAST_PERIOD_NS (2 * MILLISECOND_NS)
#define ROOMY_ADDRESS_SPACE (UINT64_C(1) << 30)
/* How long a program's start waits for a collector to say who it is: one that may have to be named
 * under Yama, and be started by systemd first; and one that may be another user's. */
#define TRACER_TIMEOUT_NS SECOND_NS
#define STRANGER_TIMEOUT_NS (100 * MILLISECOND_NS)

struct peer {
	struct ucred ids;
	enum trust trust;
};

static struct connection_target target;
static bool memfd_refused;
static bool is_guarded; /* Of the connection that is being made. */

volatile struct rendezvous rendezvous = { .magic = RENDEZVOUS_MAGIC };

static unsigned hello_flags(void)
{
	return (settings.wall ? WIRE_HELLO_WALL : 0) | (settings.heap ? WIRE_HELLO_HEAP : 0) |
	       (settings.exact_modes ? WIRE_HELLO_EXACT : 0);
}

void connection_aim(const struct connection_target *new_target)
{
	target = *new_target;
	rendezvous.strings = (uintptr_t)settings.strings;
	rendezvous.strings_size = settings.strings_size;
	rendezvous.hello_flags = hello_flags();
	rendezvous.engine = engine.kind;
	rendezvous.period_ns = engine.period_ns;
	if (process.sampling && !settings.exact_modes)
		memcpy((char *)rendezvous.socket, target.address.sun_path,
		       sizeof target.address.sun_path);
}

bool connect_keeps_socket(void)
{
	return settings.transport == TRANSPORT_SOCKET || memfd_refused;
}

bool connect_aims_at_service(void)
{
	return target.address.sun_path[0] != '\0';
}

static enum connection_outcome dial(int *out, struct peer *found)
{
	long fd = kernel_call(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return fd == -EMFILE || fd == -ENFILE ? CONNECTION_BUSY : CONNECTION_FORBIDDEN;
	struct ucred peer = { .uid = -1 };
	socklen_t size = sizeof peer;
	long result = kernel_call(connect, fd, &target.address, target.address_size);
	if (result == 0)
		result = kernel_call(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	enum trust trust = result == 0 ? trust_in(peer.uid) : TRUST_NONE;
	bool is_trusted =
		trust == TRUST_FULL || (trust == TRUST_UNKNOWN && !connect_keeps_socket());
	if (is_trusted && (!target.listener || target.listener == peer.pid)) {
		*out = (int)fd;
		*found = (struct peer){ peer, trust };
		return CONNECTION_OPEN;
	}
	kernel_call(close, fd);
	if (result == 0)
		return CONNECTION_STRANGER;
	return result == -EAGAIN		       ? CONNECTION_BUSY
	       : result == -EPERM || result == -EACCES ? CONNECTION_FORBIDDEN
						       : CONNECTION_ABSENT;
}

int connection_dial(void)
{
	int fd;
	struct peer peer;
	if (dial(&fd, &peer) != CONNECTION_OPEN)
		return -1;
	if (peer.trust == TRUST_FULL)
		return fd;
	kernel_call(close, fd);
	return -1;
}

bool connection_send_file(int socket, const struct wire_header *record, int file)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof file)];
	} rights = { .bytes = { 0 } };
	rights.header = (struct cmsghdr){ CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(&rights.header), &file, sizeof file);
	struct iovec bytes = { (void *)record, record->size };
	struct msghdr message = { .msg_iov = &bytes,
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = file < 0 ? 0 : sizeof rights };
	return kernel_call(sendmsg, socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

bool connection_send_memory(int socket, const struct wire_header *record, int memfd)
{
	if (!is_guarded)
		return connection_send_file(socket, record, memfd);
	long handle = trust_make_handle(memfd);
	if (handle < 0)
		return false;
	bool is_sent = connection_send_file(socket, record, (int)handle);
	kernel_call(close, handle);
	return is_sent;
}

/* Sealed, so that the collector's mapping cannot be cut from under it. */
static long create_memfd(size_t size)
{
	struct rlimit limit = { 0, 0 };
	kernel_call(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
	if (limit.rlim_cur < size) /* Growing it would raise SIGXFSZ. */
		return -EFBIG;
	long fd = kernel_call(memfd_create, "sleepy", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd >= 0 &&
	    (kernel_call(ftruncate, fd, size) != 0 ||
	     kernel_call(fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)) {
		kernel_call(close, fd);
		return -EPERM;
	}
	return fd;
}

static bool send_hello(int socket, const struct connection *connection, int memfd, unsigned flags)
{
	static _Alignas(struct wire_hello) char
		bytes[sizeof(struct wire_hello) + sizeof settings.strings + WIRE_ALIGNMENT];
	struct wire_hello *hello = (void *)bytes;
	*hello = (struct wire_hello){
		.header = { .size = align_up(sizeof *hello + settings.strings_size, WIRE_ALIGNMENT),
			    .type = WIRE_HELLO,
			    .flags = hello_flags() | flags },
		.magic = WIRE_MAGIC,
		.version = WIRE_VERSION,
		.engine = engine.kind,
		.token = target.token,
		.pid = process.pid,
		.period_ns = engine.period_ns,
		.ring_capacity = connection->ring.capacity,
		.rule_table_size = connection->rules.size,
	};
	memcpy(hello->strings, settings.strings, settings.strings_size);
	if (!is_guarded)
		return connection_send_file(socket, &hello->header, memfd);
	const struct wire_header guard = { .size = sizeof guard, .type = WIRE_GUARDED_HELLO };
	return ring_put(&connection->ring, WIRE_HELLO, hello->header.flags, &hello->magic,
			hello->header.size - sizeof hello->header) &&
	       connection_send_memory(socket, &guard, memfd);
}

static enum connection_outcome share_ring(struct connection *connection, int socket, unsigned flags)
{
	bool resumed = flags & WIRE_HELLO_RESUMED;
	size_t size = connection_mapping_size(connection);
	long memfd = -1;
	if (!connect_keeps_socket() && (memfd = create_memfd(size)) < 0) {
		if (memfd == -EMFILE)
			return CONNECTION_BUSY;
		if (settings.transport == TRANSPORT_RING)
			return CONNECTION_NO_MEMORY;
		if (is_guarded)
			return CONNECTION_STRANGER;
		memfd_refused = true;
		if (resumed) /* This socket is not in the program's table. */
			return CONNECTION_BUSY;
	}
	char *memory =
		own_map(size, memfd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, (int)memfd);
	connection->ring.control = (void *)memory;
	if (memory && resumed)
		connection->ring.control->resumed_ns = kernel_clock_ns(CLOCK_MONOTONIC);
	if (memory)
		target.before_hello(socket);
	bool has_sent_hello = memory && send_hello(socket, connection, (int)memfd, flags);
	if (memfd >= 0)
		kernel_call(close, memfd);
	if (!has_sent_hello) {
		if (memory)
			own_unmap(memory, size);
		return memory ? CONNECTION_BUSY : CONNECTION_NO_MEMORY;
	}
	connection->rules.memory = memory + ring_mapping_size(connection->ring.capacity);
	return CONNECTION_OPEN;
}

/* A collector hangs up once it has read all that we have said. */
static enum connection_outcome await_reader(struct connection *connection, int socket,
					    int64_t timeout_ns)
{
	struct pollfd hangup = { .fd = socket };
	struct timespec timeout = timespec_from_ns(timeout_ns);
	bool has_hung_up = kernel_call(shutdown, socket, SHUT_WR) == 0 &&
			   kernel_call(ppoll, &hangup, 1, &timeout, NULL, 0) > 0;
	if (tracer_is_wanted(connection->ring.control))
		tracer_answer(connection->ring.control, connection->peer);
	if (!has_hung_up || !is_guarded || connection->ring.control->reader_pid)
		return CONNECTION_OPEN;
	own_unmap(connection->ring.control, connection_mapping_size(connection));
	return CONNECTION_TURNED_AWAY;
}

static void report_clocks(struct connection *connection)
{
	enum { MAX_TRIES = 4 };
	struct wire_clocks clocks = { 0 };
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		clocks.time_ns = kernel_clock_ns(CLOCK_MONOTONIC);
		clocks.unix_ns = kernel_clock_ns(CLOCK_REALTIME);
		if (kernel_clock_ns(CLOCK_MONOTONIC) - clocks.time_ns < MILLISECOND_NS) {
			ring_put(&connection->ring, WIRE_CLOCKS, 0, &clocks.time_ns,
				 sizeof clocks - sizeof clocks.header);
			return;
		}
	}
}

static enum connection_outcome introduce(struct connection *connection, int socket,
					 struct peer peer, bool resumed)
{
	is_guarded = peer.trust == TRUST_UNKNOWN;
	bool wants_tracer = process.sampling && settings.wall;
	/* Before the hello, at which the collector opens our memory. */
	bool has_tracer =
		wants_tracer && !is_guarded && tracer_name((int)target.tracer, connection->peer);
	enum connection_outcome outcome = share_ring(
		connection, socket,
		(resumed ? WIRE_HELLO_RESUMED : 0) | (has_tracer ? 0 : WIRE_HELLO_NO_TRACER));
	if (outcome == CONNECTION_OPEN && process.sampling)
		target.after_hello(connection, is_guarded ? -1 : socket);
	if (outcome == CONNECTION_OPEN)
		report_clocks(connection);
	if (outcome != CONNECTION_OPEN || resumed || connection->epoch > 1 ||
	    connect_keeps_socket())
		return outcome;
	if (is_guarded)
		return await_reader(connection, socket, STRANGER_TIMEOUT_NS);
	/* A program that goes to sleep at once has no tick at which to answer. */
	if (wants_tracer && !has_tracer && connection->peer && tracer_is_needed())
		return await_reader(connection, socket, TRACER_TIMEOUT_NS);
	return CONNECTION_OPEN;
}

enum connection_outcome connect_to_collector(struct connection *connection, uint32_t epoch,
					     bool resumed, int known_peer)
{
	*connection = (struct connection){ .epoch = epoch, .socket = -1 };
	connection->rules.size =
		own_address_limit() < ROOMY_ADDRESS_SPACE ? SMALL_RULE_TABLE_SIZE : RULE_TABLE_SIZE;
	connection->ring.capacity =
		process.sampling && (settings.heap || engine.period_ns < FAST_PERIOD_NS)
			? FAST_RING_CAPACITY
			: RING_CAPACITY;
	int socket;
	struct peer peer;
	enum connection_outcome outcome = dial(&socket, &peer);
	if (outcome != CONNECTION_OPEN)
		return outcome;

	connection->peer = peer.ids.pid;
	/* Pid 0 is a peer in another namespace, which cannot be told from its successor. */
	outcome = connection->peer == known_peer && known_peer != 0
			  ? CONNECTION_BUSY
			  : introduce(connection, socket, peer, resumed);
	if (outcome == CONNECTION_OPEN && connect_keeps_socket())
		socket_transport_adopt(connection, socket);
	else
		kernel_call(close, socket);
	return outcome;
}
