/* common/protocol/call_table.h: the counters of the exact modes, in a file that the sampler maps
 * and the collector reads. Part of the wire protocol.
 *
 * Entries are only added. Each is complete once its `kind` is set, and refers to earlier ones
 * alone. Entry 0 of each array stays unused. Counters only count since the file was made. */
#pragma once
#include "common/cpu_counter_x86_64.h"
#include "common/protocol/wire.h"

#include <stddef.h>

enum {
	/* So many paths are told apart, with so many frames in all. Twice as much is held in
	 * reserve for the calls that stand under MARKER_TOO_MANY_PATHS. */
	CALL_PATH_LIMIT = 250000,
	CALL_FRAME_LIMIT = 8000000,
	CALL_DEPTH_LIMIT = 1024,
	CALL_MAX_PATHS = 1 << 19,
	CALL_MAX_PROBES = 1 << 18,
	CALL_MAX_THREADS = 1 << 14,
	CALL_NAME_BYTES = 2 << 20,
	CALL_PATTERN_BYTES = 8192,
};

enum { CALL_MODE_HOOKS = 1, CALL_MODE_IMPORTS = 2 };
enum call_clock { CALL_CLOCK_MONOTONIC, CALL_CLOCK_CPU_COUNTER };

/* Times are in ticks of the table's clock: the real one less `skipped`, or `stopped_at` while that
 * is not 0. */
struct call_header {
	uint32_t modes, clock;
	uint32_t path_count, probe_count, thread_count, name_bytes;
	int64_t skipped, stopped_at;
};

struct call_filter {
	char only[CALL_PATTERN_BYTES], except[CALL_PATTERN_BYTES]; /* See common/comma_list.h. */
};

/* An ELF address in the module with that identity; with identity 0, a run-time address. */
struct call_code {
	uint64_t identity, address;
};

enum call_probe_kind { CALL_PROBE_HOOK = 1, CALL_PROBE_IMPORT };

/* One place at which entries into a function are seen. */
struct call_probe {
	uint32_t kind;
	uint32_t name; /* Of an import: where its symbol is in `names`. */
	struct call_code function;
};

enum call_path_kind {
	CALL_PATH_THREAD = 1, /* A root. Its `probe` is an index into `threads`. */
	CALL_PATH_CALL,
	CALL_PATH_INLINED, /* Its site lies in the inlined code. */
	CALL_PATH_TOO_MANY,
	CALL_PATH_TOO_DEEP,
};

struct call_step {
	uint32_t kind, parent, probe;
	/* The parent of the calls that it makes. That is itself, except that the sites of one
	 * recursive call share the first: telling them apart would double the paths at each level.
	 */
	uint32_t context;
	struct call_code site; /* Inside the calling instruction; all 0 if unknown. */
};

struct call_path {
	struct call_step step;
	uint64_t calls;
	int64_t ticks; /* Self time, less the cost of counting, so it may be negative. */
};

struct call_thread {
	_Alignas(64) uint32_t tid; /* 0 once several threads have used the entry in turn. */
	uint32_t path;		   /* Where it is now. That path has yet to get the time... */
	int64_t since;		   /* ...since then. */
	char name[WIRE_NAME_SIZE];
};

struct call_table {
	struct call_header header;
	struct call_filter filter;
	uint8_t excluded[CALL_MAX_PROBES]; /* The collector's: probes that need not count. */
	struct call_thread threads[CALL_MAX_THREADS];
	struct call_probe probes[CALL_MAX_PROBES];
	char names[CALL_NAME_BYTES];
	struct call_path paths[CALL_MAX_PATHS];
};
