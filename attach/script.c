#include "attach/script.h"

#include "common/memory.h"
#include "interpreters/remote_reader.h"

struct sending_reader {
	struct remote_reader remote;
	struct record_writer *record_writer;
};

static void send_code(struct script_reader *reader, const struct script_code *code)
{
	struct record_writer *to = ((struct sending_reader *)reader)->record_writer;
	to->sent_code = to->sent_code ?: xcalloc(1, sizeof *to->sent_code);
	script_code_send(reader, code, &to->ring, to->sent_code, 0);
}

bool script_is_wanted(const struct record_writer *record_writer)
{
	return record_writer->ring.control && record_writer->ring.control->interpreter.kind;
}

const struct script_stack *script_of_stop(struct record_writer *record_writer, int memory_fd,
					  struct script_reader thread)
{
	static struct sending_reader own;
	static struct script_stack stack;
	own.record_writer = record_writer;
	thread.meet_code = send_code;
	return script_is_wanted(record_writer) &&
			       script_capture(&record_writer->ring.control->interpreter,
					      remote_reader_start(&own.remote, memory_fd, thread),
					      &stack)
		       ? &stack
		       : NULL;
}
