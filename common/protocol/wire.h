/* common/protocol/wire.h: the records that a sampler and a collector exchange. docs/protocol.md
 * says in what order. Any change takes a new WIRE_VERSION. Integers are in the machine's byte
 * order. */
#pragma once
#include <stdint.h>

#define WIRE_MAGIC UINT64_C(0x7970656c73) /* Not text, so that a stray client is told apart. */

enum {
	WIRE_VERSION = 5,
	WIRE_ALIGNMENT = 16,
	WIRE_MAX_RECORD = 304 * 1024,
	WIRE_NAME_SIZE = 16, /* A thread's name, as the kernel keeps it. */
	WIRE_MAX_BUILD_ID = 32,
	WIRE_LABEL_BYTES = 500,
	WIRE_MAX_HZ = 10000,
};
/* The sampler and the remote sampler keep to the same. The last two are bytes in a hello. */
enum { WIRE_DEFAULT_HZ = 250, WIRE_MAX_COMMAND = 1500, WIRE_MAX_LABELS = 1000 };

enum wire_type {
	WIRE_PADDING = 0,
	/* On the socket, from the sampler. */
	WIRE_HELLO = 1,
	WIRE_MODULE_FILE = 2, /* A wire_module, with the open file attached. */
	/* In the ring, or on the socket where that is the transport. */
	WIRE_MODULE = 3,
	WIRE_MODULE_GONE = 4,
	WIRE_THREAD_BEGIN = 5,
	WIRE_THREAD_END = 6,
	WIRE_SAMPLE = 7,
	WIRE_LOST = 8,
	WIRE_EXEC = 9, /* A wire_thread: the caller's clocks just before it tries. */
	WIRE_EXEC_FAILED = 10,
	WIRE_EXIT = 11,	   /* A wire_thread. */
	WIRE_SPAWN = 12,   /* A child is on its way, so a private collector should wait for it. */
	WIRE_WARNING = 13, /* The header, then text that ends in NUL. */
	/* From the collector, where the socket is the transport. */
	WIRE_RULES = 14,
	WIRE_NOTICE = 15,
	WIRE_CALL_TABLE =
		24, /* Ahead of the hello: a header, with common/protocol/call_table.h's file. */
	/* In the ring, for what the program itself asks. */
	WIRE_LABELS = 25,
	WIRE_PAUSE = 26,
	WIRE_SPAN = 27,
	/* In place of a hello to a peer that may be anybody: a header, with an O_PATH descriptor of
	 * the ring, whose first record is the hello. Only its owner and root can open that. */
	WIRE_GUARDED_HELLO = 28,
	WIRE_THREAD_NAME = 29, /* A wire_thread: the name for its samples from here on. */
	WIRE_CLOCKS = 30,
	/* From a remote sampler: the header, then the name of an engine that it uses, and a NUL. */
	WIRE_ENGINE_USED = 32,
	/* Each a wire_wake; see common/protocol/wait_marks.h. */
	WIRE_WAKE = 33, /* The thread is about to wake a marked address. */
	WIRE_HELD = 34, /* It held a watched lock at its last sample. */
	/* See common/protocol/script.h. The first is from the collector. */
	WIRE_INTERPRETER = 35,
	WIRE_SCRIPT_CODE = 36,
	WIRE_RELEASE = 37,
	WIRE_HEAP_LOSS = 38,
	/* Of a service. */
	WIRE_STATUS = 64, /* See common/protocol/status.h. */
	WIRE_RATE = 65,	  /* See common/protocol/rate.h. */
};

struct wire_header {
	uint64_t seal; /* Belongs to the ring. */
	uint32_t size; /* Of the whole record; a multiple of WIRE_ALIGNMENT. */
	uint16_t type;
	uint16_t flags; /* Their meaning depends on the type. */
};

enum wire_engine { WIRE_ENGINE_NONE, WIRE_ENGINE_TIMER, WIRE_ENGINE_ITIMER, WIRE_ENGINE_PERF };

static inline const char *wire_engine_name(uint32_t engine)
{
	static const char names[][8] = { "none", "timer", "itimer", "perf" };
	return names[engine <= WIRE_ENGINE_PERF ? engine : WIRE_ENGINE_NONE];
}

enum {
	WIRE_HELLO_WALL = 1,	  /* Blocked time is wanted. */
	WIRE_HELLO_RESUMED = 2,	  /* The program has been running for a while. */
	WIRE_HELLO_NO_TRACER = 4, /* It has named nobody who may read its stacks under Yama. */
	WIRE_HELLO_EXACT = 16,	  /* It counts calls, and sends no samples. */
	WIRE_HELLO_HEAP = 32,	  /* It samples allocations too. */
	/* The sender samples another process from outside. A fifth string has that one's id, as the
	 * collector sees it. Only a private collector believes it, and only of its own user. */
	WIRE_HELLO_REMOTE_SAMPLER = 256,
};

/* Followed by four strings that end in NUL: program, command, service and labels. The ring's
 * memfd is attached unless the socket is the transport. */
struct wire_hello {
	struct wire_header header;
	uint64_t magic;
	uint32_t version;
	uint32_t engine; /* WIRE_ENGINE_NONE: a member of the tree that is not to be sampled. */
	uint64_t token;	 /* Proves membership of a private collector's tree. */
	uint32_t pid;	 /* As the program sees it. Who it is, the collector asks the kernel. */
	uint32_t period_ns;
	uint32_t ring_capacity;
	uint32_t rule_table_size;
	char strings[];
};

enum {
	WIRE_MODULE_PROGRAM = 1,
	WIRE_MODULE_SAMPLER = 2,
	WIRE_MODULE_VDSO = 4,
	WIRE_MODULE_FILE_SENT = 8, /* A WIRE_MODULE_FILE went ahead on the socket. */
	WIRE_MODULE_MAY_VANISH =
		16, /* It is none of the system's, so it may be rebuilt at any time. */
};

struct wire_module {
	struct wire_header header;
	uint64_t start, end;  /* Run-time addresses of the code. */
	uint64_t bias;	      /* Run-time address minus ELF address. */
	uint64_t file_offset; /* Of `start`. */
	uint64_t image;	      /* Run-time address of the ELF header. */
	uint64_t identity;    /* See common/protocol/module_identity.h. */
	uint32_t build_id_size;
	uint8_t build_id[WIRE_MAX_BUILD_ID];
	char path[];
};

struct wire_module_gone {
	struct wire_header header;
	uint64_t start;
	uint64_t reserved;
};

enum {
	WIRE_THREAD_FIRST = 1,	 /* Its CPU time so far went to exec, or fork, and the loader. */
	WIRE_THREAD_RESUMED = 2, /* It began before this connection did. */
};

enum { WIRE_EXIT_WAITING = 1 }; /* The process waits for a notice that the file is written. */

struct wire_thread {
	struct wire_header header;
	uint32_t tid;
	uint32_t preemptions;	     /* Involuntary context switches, plus 1; 0 if unknown. */
	int64_t time_ns;	     /* CLOCK_MONOTONIC. */
	int64_t cpu_ns;		     /* This and the next are -1 if unknown. */
	int64_t sleeps;		     /* Voluntary context switches. */
	uint64_t stack_top, root_sp; /* See struct walk_source. */
	uint64_t routine;	     /* The function that it was started with; or 0. */
	int64_t peak_resident;	     /* Of its process, in bytes. An exec does not reset it. */
	char name[WIRE_NAME_SIZE];
};

enum {
	WIRE_SAMPLE_ROOTED = 1,
	WIRE_SAMPLE_UNFINISHED = 2,
	WIRE_SAMPLE_SYSTEM_CALL = 4, /* The tick fell in a system call... */
	WIRE_SAMPLE_PAGE_FAULT = 8,  /* ...or in a page fault. */
	WIRE_SAMPLE_TWO_STACKS =
		16, /* A copy of the stack that a signal interrupted follows the first. */
	WIRE_SAMPLE_SCRIPTED = 32,   /* A packed script_stack follows the frames. */
	WIRE_SAMPLE_ALLOCATION = 64, /* It has no weight, and a wire_allocation ends the record. */
	WIRE_SAMPLE_PAUSED = 256,    /* It has no frames, and its time is to be left out. */
};

/* If it is unfinished, it ends with a struct registers (unwind/registers.h) and a
 * wire_stack_copy. */
struct wire_sample {
	struct wire_header header;
	uint32_t tid;
	uint32_t frame_count;
	uint64_t omitted;  /* Frames left out of the middle; see unwind/trace.h. */
	int64_t weight_ns; /* The CPU time that it stands for. */
	/* CLOCK_MONOTONIC_COARSE, or from a remote sampler CLOCK_MONOTONIC; 0 if unknown. */
	int64_t time_ns;
	uint64_t frames[]; /* Leaf first. A caller is its return address minus 1. */
};

struct wire_allocation {
	uint64_t block, size;	      /* A serial number; of a mapping, its address. */
	uint64_t old_start, old_size; /* What mremap made it of; or 0. */
	uint32_t period;   /* The mean gap in bytes that it was drawn with; 0 for a mapping. */
	uint32_t thinning; /* Of those that were drawn, it is one in so many. */
	uint64_t reserved;
};

enum { WIRE_RELEASE_RANGE = 1 }; /* Of addresses. Otherwise it is a block, and has no size. */

struct wire_release {
	struct wire_header header;
	uint64_t block, size;
};

/* Each is told at least once between two samples, if it applies. */
enum { WIRE_HEAP_LOSS_OF_SAMPLE = 1, WIRE_HEAP_LOSS_OF_RELEASE = 2 };

struct wire_heap_loss {
	struct wire_header header;
	uint64_t bytes; /* That lost samples stand for. */
	uint64_t reserved;
};

struct wire_stack_copy {
	uint64_t address, size; /* The size is a multiple of 8. */
	uint8_t bytes[];
};

/* One moment by both clocks. A time namespace shifts only the first. */
struct wire_clocks {
	struct wire_header header;
	int64_t time_ns, unix_ns;
};

struct wire_lost {
	struct wire_header header;
	uint32_t tid; /* 0 if unknown. */
	uint32_t reserved;
	int64_t weight_ns;
};

struct wire_wake {
	struct wire_header header;
	uint64_t address; /* The mark, or the lock's word. */
	int64_t time_ns;  /* CLOCK_MONOTONIC; only of a wake. */
	uint32_t tid, reserved[3];
};

/* In the program's memory. A text is keys and values by turns, each ending in NUL, and a NUL. */
struct wire_label_store {
	uint32_t current; /* The text that holds; the other may be half written. */
	char texts[2][WIRE_LABEL_BYTES + 4];
};

/* Holds for the thread's samples from here on. */
struct wire_labels {
	struct wire_header header;
	uint64_t address; /* Of its wire_label_store, for its blocked time. */
	uint32_t tid, reserved;
	char text[];
};

struct wire_pause {
	struct wire_header header;
	uint64_t address; /* Of a uint32_t that is always as `is_paused` would be. */
	uint32_t is_paused, reserved;
};

/* The collector answers each but the first with a notice. */
enum wire_span_action { WIRE_SPAN_NOTHING, WIRE_SPAN_START, WIRE_SPAN_FLUSH, WIRE_SPAN_STOP };

enum {
	WIRE_SPAN_REPLACES_FILE = 1, /* The collector's own file is not wanted. */
	WIRE_SPAN_WHOLE_RUN = 2,     /* It starts with all that every process has recorded. */
	WIRE_SPAN_WALL = 4,	     /* Wall time is the default type. */
	WIRE_SPAN_CPU_ONLY = 8,
};

struct wire_span {
	struct wire_header header;
	uint32_t action;
	char path[]; /* Absolute. */
};

struct wire_rules {
	struct wire_header header;
	uint64_t identity, elf_addr;
	uint8_t page[]; /* A struct rule_page (unwind/rule.h). */
};

enum wire_notice_kind {
	WIRE_NOTICE_NONE,
	WIRE_NOTICE_STOP,    /* No more samples are wanted. */
	WIRE_NOTICE_WRITTEN, /* The text is the profile's path. */
	WIRE_NOTICE_FAILED,  /* The text says why there is no profile. */
	WIRE_NOTICE_WORKING, /* On the socket only: the collector is alive. */
	WIRE_NOTICE_RESCUED, /* The text says why the profile is elsewhere, and where. */
};

enum { WIRE_NOTICE_EMPTY = 1 }; /* With WIRE_NOTICE_FAILED: there was nothing to count. */

/* What the collector has to say: a record on the socket, or a field of the ring. */
struct wire_notice {
	struct wire_header header;
	uint32_t kind;
	char text[1004];
};
