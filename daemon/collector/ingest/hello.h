/* daemon/collector/ingest/hello.h: who a new client is: what the kernel says, and its hello,
 * checked. */
#pragma once
#include "common/error.h"
#include "common/protocol/wire.h"

#include <stddef.h>

struct hello {
	int pid; /* 0 if it runs outside the collector's PID namespace. */
	uint32_t uid;
	bool has_remote_sampler; /* It is sampled from outside, by engines that are named later. */
	int call_table_fd;	 /* Lent; -1 unless one came ahead of the hello. */
	/* These point into the message. */
	const struct wire_hello *wire;
	const char *program, *command, *service, *labels;
};

/* Fills in all but pid and uid. */
MUST_CHECK bool hello_parse(const void *message, size_t size, struct hello *hello,
			    struct error *err);
bool hello_is_possible_rate(uint32_t engine, int64_t period_ns);
