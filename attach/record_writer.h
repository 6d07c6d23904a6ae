/* attach/record_writer.h: the records of one process image, on their way to the collector. A record
 * that finds the ring full is dropped; a sample is counted as lost. */
#pragma once
#include "attach/attach.h"
#include "attach/snapshot.h"
#include "common/protocol/ring.h"

struct feed {
	struct ring ring;
	int memfd;
	const struct tree *tree;
	unsigned named_engines; /* A bit for each. */
};

struct introduction {
	int pid;
	uint32_t own_pid;
	const char *program, *command;
};

/* Records may be added from here on. The collector sees none until feed_connect(). */
MUST_CHECK bool feed_open(struct feed *feed, const struct tree *tree, struct error *err);
MUST_CHECK bool feed_connect(struct feed *feed, const struct attach_plan *plan,
			     const struct introduction *who, struct error *err);
void feed_close(struct feed *feed);
bool feed_is_unwanted(const struct feed *feed); /* The collector has said so. */

/* `file` stays the caller's. It is -1 where the collector can open the file itself. */
void feed_module(struct feed *feed, const struct wire_module *module, int file);
void feed_module_gone(struct feed *feed, uint64_t start);
/* The header's size is filled in. */
void feed_thread(struct feed *feed, const struct wire_thread *report);
void feed_sample(struct feed *feed, uint32_t tid, const struct snapshot *snapshot,
		 int64_t weight_ns);
void feed_kernel_time(struct feed *feed, uint32_t tid, int64_t weight_ns); /* Without a stack. */
void feed_warning(struct feed *feed, const char *text);
void feed_name_engine(struct feed *feed, enum attach_engine engine); /* Once for each. */
