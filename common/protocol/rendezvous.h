/* common/protocol/rendezvous.h: what a sampler leaves in its own memory for a service that starts
 * later.
 *
 * The sampler runs only on ticks, so a program that sleeps cannot connect. The service finds this
 * in the library's writable data, and records the program's blocked time until it connects by
 * itself. Part of the wire protocol: fields may only be added at the end. Addresses are the
 * program's. */
#pragma once
#include <stdint.h>

#define RENDEZVOUS_MAGIC UINT64_C(0xca2d7970656c73ff)

struct rendezvous {
	uint64_t magic;
	char socket[112]; /* Empty unless it samples for a service. */
	uint64_t ring;	  /* Its struct ring_control, or 0. */
	uint64_t strings; /* These four are as in a hello. */
	uint32_t strings_size, hello_flags;
	uint32_t engine, period_ns;
	uint64_t modules; /* wire_module records, so many bytes apart. `end` is 0 in a free one. */
	uint32_t module_size, module_count;
	uint64_t pause; /* As the address in a wire_pause, or 0. */
};
