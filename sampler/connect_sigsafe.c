#include "sampler/connect.h"

#include "common/numbers.h"
#include "sampler/calls.h"
#include "sampler/card.h"
#include "sampler/engine.h"
#include "sampler/modules.h"
#include "sampler/process.h"
#include "sampler/settings.h"
#include "sampler/socket_transport.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* Only a backlog touches more than the ring's first pages, but mlockall counts them all. */
enum { RING_CAPACITY = 1 << 20, FAST_RING_CAPACITY = 4 << 20 };
#define FAST_PERIOD_NS (2 * MILLISECOND_NS)

static struct link_target target;
static bool memfd_refused;

volatile struct card card = { .magic = CARD_MAGIC };

static unsigned hello_flags(void)
{
	return (settings.wall ? WIRE_HELLO_WALL : 0) |
	       (settings.exact_modes ? WIRE_HELLO_EXACT : 0);
}

void link_aim(const struct link_target *new_target)
{
	target = *new_target;
	card.strings = (uintptr_t)settings.strings;
	card.strings_size = settings.strings_size;
	card.hello_flags = hello_flags();
	card.engine = engine.kind;
	card.period_ns = engine.period_ns;
	if (process.sampling && !settings.exact_modes)
		memcpy((char *)card.socket, target.address.sun_path,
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

static enum link_outcome dial(int *out, int *peer_pid)
{
	long fd = kernel_call(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return fd == -EMFILE || fd == -ENFILE ? LINK_BUSY : LINK_FORBIDDEN;
	struct ucred peer = { .uid = -1 };
	socklen_t size = sizeof peer;
	long result = kernel_call(connect, fd, &target.address, target.address_size);
	if (result == 0)
		result = kernel_call(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	/* Stacks hold secrets, so they go to nobody who could not read them anyway. */
	bool is_trusted = peer.uid == 0 || peer.uid == kernel_call(geteuid);
	if (result == 0 && is_trusted && (!target.listener || target.listener == peer.pid)) {
		*out = (int)fd;
		*peer_pid = peer.pid;
		return LINK_OPEN;
	}
	kernel_call(close, fd);
	if (result == 0)
		return LINK_STRANGER;
	return result == -EAGAIN		       ? LINK_BUSY
	       : result == -EPERM || result == -EACCES ? LINK_FORBIDDEN
						       : LINK_ABSENT;
}

int link_dial(void)
{
	int fd, peer;
	return dial(&fd, &peer) == LINK_OPEN ? fd : -1;
}

bool link_send_file(int socket, const struct wire_header *record, int file)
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

static bool greet(int socket, const struct link *link, int memfd, bool resumed)
{
	static _Alignas(struct wire_hello) char
		bytes[sizeof(struct wire_hello) + sizeof settings.strings + WIRE_ALIGNMENT];
	struct wire_hello *hello = (void *)bytes;
	*hello = (struct wire_hello){
		.header = { .size = align_up(sizeof *hello + settings.strings_size, WIRE_ALIGNMENT),
			    .type = WIRE_HELLO,
			    .flags = hello_flags() | (resumed ? WIRE_HELLO_RESUMED : 0) },
		.magic = WIRE_MAGIC,
		.version = WIRE_VERSION,
		.engine = engine.kind,
		.token = target.token,
		.pid = process.pid,
		.period_ns = engine.period_ns,
		.ring_capacity = link->ring.capacity,
		.rule_table_size = RULE_TABLE_SIZE,
	};
	memcpy(hello->strings, settings.strings, settings.strings_size);
	return link_send_file(socket, &hello->header, memfd);
}

static enum link_outcome share_ring(struct link *link, int socket, bool resumed)
{
	size_t size = link_mapping_size(link);
	long memfd = -1;
	if (!connect_keeps_socket() && (memfd = create_memfd(size)) < 0) {
		if (memfd == -EMFILE)
			return LINK_BUSY;
		if (settings.transport == TRANSPORT_RING)
			return LINK_NO_MEMORY;
		memfd_refused = true;
		if (resumed) /* This socket is not in the program's table. */
			return LINK_BUSY;
	}
	char *memory =
		kernel_map(size, memfd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, (int)memfd);
	if (memory && resumed)
		((struct ring_control *)memory)->resumed_ns = kernel_clock_ns(CLOCK_MONOTONIC);
	if (memory)
		calls_share(socket);
	bool greeted = memory && greet(socket, link, (int)memfd, resumed);
	if (memfd >= 0)
		kernel_call(close, memfd);
	if (!greeted) {
		if (memory)
			kernel_call(munmap, memory, size);
		return memory ? LINK_BUSY : LINK_NO_MEMORY;
	}
	link->ring.control = (void *)memory;
	link->rules.memory = memory + ring_mapping_size(link->ring.capacity);
	return LINK_OPEN;
}

enum link_outcome connect_link(struct link *link, uint32_t epoch, bool resumed, int known_peer)
{
	*link = (struct link){ .epoch = epoch, .socket = -1 };
	link->ring.capacity = process.sampling && engine.period_ns < FAST_PERIOD_NS
				      ? FAST_RING_CAPACITY
				      : RING_CAPACITY;
	int socket;
	enum link_outcome outcome = dial(&socket, &link->peer);
	if (outcome != LINK_OPEN)
		return outcome;

	/* Before the greeting, at which the collector opens our memory. */
	if (process.sampling && settings.wall && link->peer && link->peer != known_peer)
		kernel_call(prctl, PR_SET_PTRACER,
			    target.tracer ? target.tracer : (uint32_t)link->peer);
	/* Pid 0 is a peer in another namespace, which cannot be told from its successor. */
	outcome = link->peer == known_peer && known_peer != 0 ? LINK_BUSY
							      : share_ring(link, socket, resumed);
	if (outcome == LINK_OPEN && process.sampling)
		modules_announce(link, socket);
	if (outcome == LINK_OPEN && connect_keeps_socket())
		socket_transport_adopt(link, socket);
	else
		kernel_call(close, socket);
	return outcome;
}
