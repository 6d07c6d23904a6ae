#include "attach/record_writer.h"

#include "common/cleanup.h"
#include "common/clock.h"
#include "common/os/fd_passing.h"
#include "common/protocol/sealed_memory.h"
#include "interpreters/capture.h"
#include "unwind/rule_table.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

/* Every sample carries its stack, so this is far more than a sampler needs. Only a backlog touches
 * more than the first pages. */
enum { RING_CAPACITY = 32 << 20 };
#define MAPPING_SIZE (ring_mapping_size(RING_CAPACITY) + RULE_TABLE_SIZE)

bool record_writer_open(struct record_writer *record_writer, const struct tree *tree,
			struct error *err)
{
	void *memory;
	int fd = sealed_memory_create(MAPPING_SIZE, &memory);
	if (fd < 0)
		return error_from_errno(err, errno, "cannot create a memfd for the samples");
	*record_writer = (struct record_writer){
		.ring = { .control = memory, .capacity = RING_CAPACITY }, .memfd = fd, .tree = tree
	};
	return true;
}

void record_writer_close(struct record_writer *record_writer)
{
	if (!record_writer->ring.control)
		return;
	munmap(TAKE(record_writer->ring.control), MAPPING_SIZE);
	close_fd(&record_writer->memfd);
	free(TAKE(record_writer->sent_code));
}

static bool send_to_collector(const struct record_writer *record_writer,
			      const struct wire_header *record, int fd)
{
	struct sockaddr_un address;
	socklen_t size = tree_address(record_writer->tree, &address);
	AUTO_CLOSE int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct ucred peer;
	socklen_t peer_size = sizeof peer;
	/* Once the collector has gone, anyone could take its name. */
	return connect(link, (struct sockaddr *)&address, size) == 0 &&
	       getsockopt(link, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) == 0 &&
	       peer.uid == geteuid() && send_with_fd(link, record, record->size, fd);
}

bool record_writer_connect(struct record_writer *record_writer, const struct attach_plan *plan,
			   const struct introduction *who, struct error *err)
{
	AUTO_FREE char *pid = xasprintf("%d", who->pid);
	const char *strings[] = { who->program, who->command, "", plan->labels, pid };
	size_t size = sizeof(struct wire_hello);
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		size += strlen(strings[i]) + 1;
	size = align_up(size, WIRE_ALIGNMENT);
	AUTO_FREE struct wire_hello *hello = xcalloc(1, size);
	*hello = (struct wire_hello){
		.header = { .size = size,
			    .type = WIRE_HELLO,
			    .flags = WIRE_HELLO_REMOTE_SAMPLER | WIRE_HELLO_RESUMED |
				     (plan->has_wall ? WIRE_HELLO_WALL : 0) },
		.magic = WIRE_MAGIC,
		.version = WIRE_VERSION,
		.engine = WIRE_ENGINE_PERF, /* Stands for any: the true ones are named later. */
		.token = record_writer->tree->token,
		.pid = who->own_pid,
		.period_ns = plan->period_ns,
		.ring_capacity = RING_CAPACITY,
		.rule_table_size = RULE_TABLE_SIZE,
	};
	char *at = hello->strings;
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		at = stpcpy(at, strings[i]) + 1;
	record_writer_name_engine(record_writer,
				  plan->engine == ATTACH_AUTO ? ATTACH_PERF : plan->engine);
	AUTO_CLOSE int memfd = take_fd(&record_writer->memfd);
	return send_to_collector(record_writer, &hello->header, memfd) ||
	       error_set(err,
			 "the collector does not answer; see whether `sleepyd --version` runs");
}

bool record_writer_is_unwanted(const struct record_writer *record_writer)
{
	return record_writer->ring.control &&
	       record_writer->ring.control->notice_kind == WIRE_NOTICE_STOP;
}

static void add_record(struct record_writer *record_writer, const struct wire_header *record,
		       size_t size, unsigned more_flags)
{
	ring_put(&record_writer->ring, record->type, record->flags | more_flags, record + 1,
		 size - sizeof *record);
}

void record_writer_module(struct record_writer *record_writer, const struct wire_module *module,
			  int file)
{
	bool was_sent = false;
	if (file >= 0) {
		AUTO_FREE struct wire_header *offer = xmemdup(module, module->header.size);
		offer->type = WIRE_MODULE_FILE;
		was_sent = send_to_collector(record_writer, offer, file);
	}
	add_record(record_writer, &module->header, module->header.size,
		   was_sent ? WIRE_MODULE_FILE_SENT : 0);
}

void record_writer_module_gone(struct record_writer *record_writer, uint64_t start)
{
	struct wire_module_gone gone = { .header.type = WIRE_MODULE_GONE, .start = start };
	add_record(record_writer, &gone.header, sizeof gone, 0);
}

void record_writer_thread(struct record_writer *record_writer, const struct wire_thread *report)
{
	add_record(record_writer, &report->header, sizeof *report, 0);
}

static struct wire_sample *begin_sample(struct record_writer *record_writer, uint32_t tid,
					int64_t weight_ns, unsigned flags, size_t extra_size)
{
	struct wire_sample *sample =
		ring_reserve(&record_writer->ring, WIRE_SAMPLE, sizeof *sample + extra_size);
	if (!sample) {
		ring_count_loss(&record_writer->ring, tid, weight_ns);
		return NULL;
	}
	sample->header.flags = flags;
	sample->tid = tid;
	sample->frame_count = sample->omitted = 0;
	sample->weight_ns = weight_ns;
	sample->time_ns = clock_ns(CLOCK_MONOTONIC);
	return sample;
}

void record_writer_sample(struct record_writer *record_writer, uint32_t tid,
			  const struct snapshot *snapshot, int64_t weight_ns)
{
	const struct script_stack *script = snapshot->script;
	struct wire_stack_copy copy = { snapshot->stack.address,
					align_down(snapshot->stack.size, sizeof(uint64_t)) };
	struct wire_sample *sample =
		begin_sample(record_writer, tid, weight_ns,
			     WIRE_SAMPLE_UNFINISHED | snapshot->kernel_work |
				     (script ? WIRE_SAMPLE_SCRIPTED : 0),
			     (script ? script_packed_size(script->counts) : 0) +
				     sizeof snapshot->registers + sizeof copy + copy.size);
	if (!sample)
		return;
	sample->time_ns = snapshot->time_ns ?: sample->time_ns;
	void *at = script ? script_pack(sample->frames, script) : sample->frames;
	at = mempcpy(at, &snapshot->registers, sizeof snapshot->registers);
	memcpy(mempcpy(at, &copy, sizeof copy), snapshot->stack.bytes, copy.size);
	ring_commit(&record_writer->ring, &sample->header);
}

void record_writer_kernel_time(struct record_writer *record_writer, uint32_t tid, int64_t weight_ns)
{
	struct wire_sample *sample =
		begin_sample(record_writer, tid, weight_ns, WIRE_SAMPLE_ROOTED, 0);
	if (sample)
		ring_commit(&record_writer->ring, &sample->header);
}

void record_writer_warning(struct record_writer *record_writer, const char *text)
{
	ring_put(&record_writer->ring, WIRE_WARNING, 0, text, strlen(text) + 1);
}

void record_writer_name_engine(struct record_writer *record_writer, enum attach_engine engine)
{
	const char *name = engine == ATTACH_PTRACE ? "ptrace" : "perf";
	if (!(record_writer->named_engines & 1U << engine))
		ring_put(&record_writer->ring, WIRE_ENGINE_USED, 0, name, strlen(name) + 1);
	record_writer->named_engines |= 1U << engine;
}
