/* attach/record_writer.h: the records of one process image, on their way to the collector. A record
 * that finds the ring full is dropped; a sample is counted as lost. */
#pragma once
#include "attach/attach.h"
#include "attach/snapshot.h"
#include "common/protocol/ring.h"

struct record_writer {
	struct ring ring;
	int memfd;
	const struct tree *tree;
	struct sent_code *sent_code; /* NULL until there is some. */
	unsigned named_engines;	     /* A bit for each. */
};

struct introduction {
	int pid;
	uint32_t own_pid;
	const char *program, *command;
};

/* Records may be added from here on. The collector sees none until record_writer_connect(). */
MUST_CHECK bool record_writer_open(struct record_writer *record_writer, const struct tree *tree,
				   struct error *err);
MUST_CHECK bool record_writer_connect(struct record_writer *record_writer,
				      const struct attach_plan *plan,
				      const struct introduction *who, struct error *err);
void record_writer_close(struct record_writer *record_writer);
bool record_writer_is_unwanted(
	const struct record_writer *record_writer); /* The collector has said so. */

/* `file` stays the caller's. It is -1 where the collector can open the file itself. */
void record_writer_module(struct record_writer *record_writer, const struct wire_module *module,
			  int file);
void record_writer_module_gone(struct record_writer *record_writer, uint64_t start);
/* The header's size is filled in. */
void record_writer_thread(struct record_writer *record_writer, const struct wire_thread *report);
void record_writer_sample(struct record_writer *record_writer, uint32_t tid,
			  const struct snapshot *snapshot, int64_t weight_ns);
void record_writer_kernel_time(struct record_writer *record_writer, uint32_t tid,
			       int64_t weight_ns); /* Without a stack. */
void record_writer_warning(struct record_writer *record_writer, const char *text);
void record_writer_name_engine(struct record_writer *record_writer,
			       enum attach_engine engine); /* Once for each. */
