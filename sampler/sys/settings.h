/* sampler/sys/settings.h: what the environment asks for. Written once, at the start. */
#pragma once
#include "common/error.h"
#include "common/protocol/wire.h"

#include <stddef.h>

enum transport { TRANSPORT_AUTO, TRANSPORT_RING, TRANSPORT_SOCKET };

struct settings {
	int64_t period_ns;
	enum wire_engine engine; /* WIRE_ENGINE_NONE for `auto`. */
	enum transport transport;
	bool wall;
	bool heap;
	uint32_t heap_period; /* 0 for the default. */
	unsigned exact_modes; /* CALL_MODE_ flags. With any, ticks take no samples. */
	/* CPUPROFILE, unless SLEEPY_OUTPUT overrides it. The text lasts only while the sampler
	 * starts. */
	const char *gperftools_path;
	const char *gperftools_heap_prefix; /* HEAPPROFILE, unless another variable overrides it. */
	bool gperftools_wall;		    /* Whether its users have asked for blocked time. */
	bool chosen;			    /* False if SLEEPY_PROGRAMS leaves this program out. */
	/* The strings of a wire_hello, the program's name first. They are copies, as programs
	 * overwrite their arguments and environment. */
	char strings[3072];
	size_t strings_size;
};

extern struct settings settings;

MUST_CHECK bool settings_read(bool takes_heapprofile, struct error *err);
