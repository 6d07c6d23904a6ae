/* sampler/transport/connection.h: the connection to the collector. Any thread may use it, in signal
 * context too, except where said. Nothing waits but connection_await_outcome() and an image's first
 * connection_open(). */
#pragma once
#include "common/protocol/ring.h"
#include "unwind/rule_table.h"

#include <sys/socket.h>
#include <sys/un.h>

struct connection {
	struct ring ring;
	struct rule_table rules;
	uint32_t epoch; /* Differs for each connection. */
	int peer;
	/* Where the socket is the transport, the ring is private and is emptied into it. */
	int socket; /* -1 otherwise. */
	uint64_t socket_inode;
	atomic_bool pumping, broken;
};

struct connection_target {
	struct sockaddr_un address;
	socklen_t address_size;
	uint64_t token;
	uint32_t tracer; /* Who may read our stacks under Yama; 0 if that is not known. */
	int listener;	 /* The process that must have created the socket; 0 for any. */
	/* What the layers above tell each new collector. `socket` is -1 if it may get no files. */
	void (*before_hello)(int socket);
	void (*after_hello)(struct connection *connection, int socket);
};

enum connection_outcome {
	CONNECTION_OPEN,
	CONNECTION_ABSENT,
	CONNECTION_BUSY,
	CONNECTION_STRANGER,
	CONNECTION_TURNED_AWAY, /* By a peer whose user is unknown. */
	CONNECTION_FORBIDDEN,
	CONNECTION_NO_MEMORY
};

/* For a process that has one thread. */
void connection_aim(const struct connection_target *target);
enum connection_outcome connection_open(void);
void connection_after_fork(void);

/* NULL while there is no collector. A connection stays usable for seconds after it is replaced. */
struct connection *connection_current(void);
/* The hints of its marks (common/protocol/wait_marks.h), or else zeros. */
extern _Atomic(const _Atomic uint8_t *) connection_hints __attribute__((visibility("hidden")));
/* The same as connection_current(), but reconnects first if the program has closed our socket and
 * `insist` is set. */
struct connection *connection_for_final_records(bool insist);

/* Each thread's view of whether the collector is alive. */
struct connection_watch {
	uint32_t heartbeat;
	int64_t silent_cpu_ns, silent_since_ns;
};

/* The connection for a tick. Looks for a collector, at most once a second, while there is none or
 * it has fallen silent. */
struct connection *connection_maintain(struct connection_watch *watch, int64_t weight_ns);

void connection_commit(struct connection *connection,
		       struct wire_header *record); /* From ring_reserve(). */
bool connection_send(struct connection *connection,
		     const struct wire_header *record); /* Copies. Accepts NULL. */
void connection_warn(const char *text);			/* Becomes a comment in the profile. */

/* Opens a connection for handing over files; -1 on failure. It takes a descriptor from the
 * program, so it is only for moments when the loader has just done the same. */
int connection_dial(void);
bool connection_send_file(int socket, const struct wire_header *record, int file);
/* The same for a memfd that goes with a hello. */
bool connection_send_memory(int socket, const struct wire_header *record, int memfd);

/* Waits until the profile is written, or the collector is silent or too slow. */
enum wire_notice_kind connection_await_outcome(struct connection *connection);
