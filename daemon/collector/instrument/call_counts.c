#include "daemon/collector/instrument/call_counts.h"

#include "common/cleanup.h"
#include "common/protocol/markers.h"
#include "daemon/collector/aggregate/call_chain.h"
#include "daemon/collector/instrument/call_clock.h"
#include "daemon/collector/instrument/call_probes.h"
#include "daemon/collector/target/served_user.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_TICKS (INT64_C(1) << 60)
#define MAX_CALLS (INT64_C(1) << 50)

enum { MAX_DEPTH = CALL_DEPTH_LIMIT + 2, MAX_FRAMES = 2 * CALL_FRAME_LIMIT };

/* What has gone into the recording. */
struct reconciled_path {
	int64_t calls, ticks;
	bool has_several_sites; /* Whether other paths have it as their context. */
};

struct call_counts {
	struct process *process;
	int table_fd;
	struct call_probes *probes;
	ARRAY(struct reconciled_path) reconciled;
};

/* A private copy of the table. */
struct reading {
	struct call_header header;
	struct call_path *paths;
	struct call_thread *threads;
	size_t frames_left;
};

static bool read_part(int fd, void *out, size_t size, size_t offset)
{
	return pread(fd, out, size, (off_t)offset) == (ssize_t)size;
}

static bool read_header(int fd, struct call_header *header)
{
	return read_part(fd, header, sizeof *header, offsetof(struct call_table, header)) &&
	       header->path_count <= CALL_MAX_PATHS && header->thread_count <= CALL_MAX_THREADS;
}

static void describe(struct recording *recording, const struct call_header *header)
{
	recording->call_modes |= header->modes & (CALL_MODE_HOOKS | CALL_MODE_IMPORTS);
	if (header->modes & CALL_MODE_HOOKS)
		recording_comment(recording, "mode", "calls");
	if (header->modes & CALL_MODE_IMPORTS)
		recording_comment(recording, "mode", "imports");
	recording_comment(recording, "clock", call_clock_name(header));
}

static void take_filter(struct process *process, struct call_filter *filter)
{
	filter->only[sizeof filter->only - 1] = filter->except[sizeof filter->except - 1] = '\0';
	if (process->uid != served_user() && (function_filter_has_regex(filter->only) ||
					      function_filter_has_regex(filter->except))) {
		process_warn(process,
			     "every function was counted, as another user's collector takes no "
			     "regular expressions in SLEEPY_ONLY and SLEEPY_EXCEPT; use globs");
		return;
	}
	if (*filter->only)
		recording_comment(process->recording, "only", filter->only);
	if (*filter->except)
		recording_comment(process->recording, "except", filter->except);
	struct error problem = { "" };
	process->origin->filter = function_filter_create(filter->only, filter->except, &problem);
	if (problem.message[0])
		process_warn(process, problem.message);
}

/* Another user's must be in memory, where reading cannot hang. */
static bool is_a_table(const struct process *process, int fd)
{
	struct stat status;
	return (process->uid == served_user() || fcntl(fd, F_GET_SEALS) >= 0) &&
	       fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 0 &&
	       status.st_size == sizeof(struct call_table);
}

struct call_counts *call_counts_open(struct process *process, int table_fd)
{
	struct call_header header;
	AUTO_FREE struct call_filter *filter = xcalloc(1, sizeof *filter);
	AUTO_CLOSE int fd = fcntl(table_fd, F_DUPFD_CLOEXEC, 0);
	if (!is_a_table(process, fd) || !read_header(fd, &header) ||
	    !read_part(fd, filter, sizeof *filter, offsetof(struct call_table, filter))) {
		process_warn(process, "its calls were not counted: it could make no file for the "
				      "counters (RLIMIT_FSIZE, RLIMIT_NOFILE, or seccomp)");
		return NULL;
	}
	describe(process->recording, &header);
	take_filter(process, filter);
	if (header.clock == CALL_CLOCK_CPU_COUNTER)
		call_clock_start();
	struct call_counts *counts = xcalloc(1, sizeof *counts);
	counts->process = process;
	counts->probes = call_probes_create(fd, process->origin->filter);
	counts->table_fd = take_fd(&fd);
	return counts;
}

void call_counts_free(struct call_counts *counts)
{
	if (!counts)
		return;
	call_probes_free(counts->probes);
	close(counts->table_fd);
	free(counts->reconciled.items);
	free(counts);
}

void call_counts_add_module(struct call_counts *counts, uint64_t identity, struct binary *binary)
{
	if (counts)
		call_probes_add_module(counts->probes, identity, binary);
}

void call_counts_attend(struct call_counts *counts)
{
	struct call_header header;
	if (counts && counts->process->origin->filter && read_header(counts->table_fd, &header))
		call_probes_update(counts->probes, header.probe_count);
}

static bool is_possible(int64_t ticks)
{
	return ticks > -MAX_TICKS && ticks < MAX_TICKS;
}

/* The counters come before the threads, so an interval that ends in between is missed for now
 * rather than taken twice. */
static bool read_table(int fd, struct reading *reading)
{
	struct call_header *header = &reading->header;
	if (!read_header(fd, header))
		return false;
	reading->paths = xcalloc(header->path_count + 1, sizeof *reading->paths);
	reading->threads = xcalloc(header->thread_count + 1, sizeof *reading->threads);
	return read_part(fd, reading->paths, header->path_count * sizeof *reading->paths,
			 offsetof(struct call_table, paths)) &&
	       read_part(fd, reading->threads, header->thread_count * sizeof *reading->threads,
			 offsetof(struct call_table, threads));
}

/* A thread that is inside a call has not charged its present interval, and its name may be newer
 * than the table's. */
static void catch_up_with_threads(const struct process *process, struct reading *reading,
				  int64_t now)
{
	for (uint32_t i = 1; i < reading->header.thread_count; i++) {
		struct call_thread *thread = &reading->threads[i];
		if (!thread->path || thread->path >= reading->header.path_count)
			continue;
		int64_t *ticks = &reading->paths[thread->path].ticks;
		if (thread->since > 0 && thread->since < now && is_possible(now) &&
		    is_possible(*ticks))
			*ticks += now - thread->since;
		char name[WIRE_NAME_SIZE] = "";
		struct task task = task_of(process->procfs_pid, (int)thread->tid);
		if ((uint32_t)process->procfs_pid == process->own_pid && !process->exec.time_ns &&
		    task_read_name(&task, name))
			memcpy(thread->name, name, sizeof name);
	}
}

static bool link_for(struct call_counts *counts, const struct call_step *step, bool wants_site,
		     struct call_link *link)
{
	*link = (struct call_link){ .is_inlined = step->kind == CALL_PATH_INLINED };
	if (step->kind == CALL_PATH_TOO_MANY || step->kind == CALL_PATH_TOO_DEEP)
		link->function = marker_frame(
			step->kind == CALL_PATH_TOO_MANY ? MARKER_TOO_MANY_PATHS : MARKER_OMITTED);
	else if (step->kind == CALL_PATH_CALL || step->kind == CALL_PATH_INLINED)
		link->function = call_probes_function(counts->probes, step->probe);
	wants_site &= step->site.address != 0;
	link->site = wants_site ? call_probes_frame(counts->probes, step->site) : NULL;
	return link->function && (link->site || !wants_site);
}

static void name_thread(const struct process *process, const struct call_thread *thread,
			struct row_key *key)
{
	const char *name = thread->tid ? thread->name : MARKER_MANY_THREADS;
	/* The two ids of a first thread differ across PID namespaces. */
	key->tid = thread->tid == process->own_pid ? (uint32_t)process->origin->pid : thread->tid;
	memcpy(key->thread, name, strnlen(name, sizeof key->thread - 1));
}

/* Gives `key` a reference to the stack. False if the path is not complete yet, or makes no sense.
 */
static bool key_for(struct call_counts *counts, struct reading *reading, uint32_t index,
		    struct row_key *key)
{
	struct call_link links[MAX_DEPTH];
	size_t depth = 0;
	const struct call_step *step = &reading->paths[index].step;
	for (; step->kind != CALL_PATH_THREAD; step = &reading->paths[index].step) {
		bool wants_site = depth == 0 || !counts->reconciled.items[index].has_several_sites;
		if (depth == MAX_DEPTH || !reading->frames_left || step->parent >= index ||
		    !link_for(counts, step, wants_site, &links[depth++]))
			return false;
		reading->frames_left--;
		index = step->parent;
	}
	if (depth == 0 || step->probe >= reading->header.thread_count)
		return false;
	*key = (struct row_key){ .stack = call_chain_pack(links, depth),
				 .origin = counts->process->origin,
				 .kind = SAMPLE_CALLS };
	name_thread(counts->process, &reading->threads[step->probe], key);
	return true;
}

static void reconcile_path(struct call_counts *counts, struct reading *reading, uint32_t index,
			   double tick_ns)
{
	const struct call_path *path = &reading->paths[index];
	struct reconciled_path *reconciled = &counts->reconciled.items[index];
	if (path->calls >= MAX_CALLS || !is_possible(path->ticks))
		return;
	int64_t calls = MAX(0, (int64_t)path->calls - reconciled->calls),
		ticks = MAX(0, path->ticks - reconciled->ticks);
	struct row_key key;
	if ((!calls && !ticks) || !key_for(counts, reading, index, &key))
		return;
	recording_add_row(counts->process->recording, &key,
			  (struct values){ { calls, (int64_t)MIN((double)ticks * tick_ns,
								 (double)MAX_TICKS) } },
			  (struct interval){ 0 });
	stack_release(key.stack);
	reconciled->calls += calls;
	reconciled->ticks += ticks;
}

static void reconcile_paths(struct call_counts *counts, struct reading *reading, int64_t time_ns)
{
	uint32_t count = reading->header.path_count;
	struct call_clock_reading clock = call_clock_read(&reading->header, time_ns);
	catch_up_with_threads(counts->process, reading, clock.ticks);
	call_probes_update(counts->probes, reading->header.probe_count);
	while (counts->reconciled.count < count)
		ARRAY_PUSH(counts->reconciled, (struct reconciled_path){ 0 });
	for (uint32_t i = 1; i < count; i++)
		if (reading->paths[i].step.context < i)
			counts->reconciled.items[reading->paths[i].step.context].has_several_sites =
				true;
	for (uint32_t i = 1; i < count; i++)
		reconcile_path(counts, reading, i, clock.tick_ns);
	if (count >= CALL_PATH_LIMIT)
		process_warn(counts->process,
			     "it has more call paths than can be told apart, so some calls "
			     "stand under " MARKER_TOO_MANY_PATHS "; --only and --except help");
}

void call_counts_reconcile(struct call_counts *counts, int64_t time_ns, bool is_last)
{
	if (!counts)
		return;
	if (is_last)
		call_probes_expect_no_more_modules(counts->probes);
	struct reading reading = { .frames_left = MAX_FRAMES };
	if (read_table(counts->table_fd, &reading))
		reconcile_paths(counts, &reading, time_ns);
	free(reading.paths);
	free(reading.threads);
}
