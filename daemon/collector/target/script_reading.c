#include "daemon/collector/target/script_reading.h"

#include "common/cleanup.h"
#include "interpreters/remote_reader.h"

enum { FEW_FAILURES = 20, FAILURES_PER = 10 };

struct process_reader {
	struct remote_reader remote;
	struct process *process;
};

static void take_code(struct script_reader *reader, const struct script_code *code)
{
	struct scripts *scripts = &((struct process_reader *)reader)->process->space.scripts;
	if (scripts_have_code(scripts, code->head.code))
		return;
	AUTO_FREE struct wire_script_code *record = xcalloc(1, script_code_size(code));
	if (script_code_copy(reader, code, record))
		scripts_add_code(scripts, record, script_code_size(code));
}

static struct script_reader *reader_for(struct thread *thread, uint64_t sp)
{
	static struct process_reader own;
	own.process = thread->process;
	return remote_reader_start(&own.remote, thread->process->memory_fd,
				   (struct script_reader){ NULL, NULL, take_code, thread->tid, sp,
							   thread->stack_top,
							   &thread->script_thread });
}

struct script_stack *script_read_stack(struct thread *thread, uint64_t sp)
{
	static struct script_stack stack;
	const struct interpreter *interpreter = &thread->process->space.scripts.interpreter;
	return interpreter->kind && script_capture(interpreter, reader_for(thread, sp), &stack)
		       ? &stack
		       : NULL;
}

bool script_read_lock(struct thread *thread, uint64_t futex, struct interpreter_lock *out)
{
	const struct interpreter *interpreter = &thread->process->space.scripts.interpreter;
	return interpreter->kind &&
	       interpreter_lock_at(interpreter, reader_for(thread, 0), futex, out);
}

void script_note_capture(struct process *process, const struct script_stack *script)
{
	struct scripts *scripts = &process->space.scripts;
	scripts->captures++;
	if (script->counts.end != SCRIPT_UNREADABLE || ++scripts->failures < FEW_FAILURES)
		return;
	if (scripts->failures * FAILURES_PER > scripts->captures)
		process_warn(process, "its interpreter's frames often cannot be read, so those "
				      "samples have only native ones");
	scripts->captures = scripts->failures = 0;
}
