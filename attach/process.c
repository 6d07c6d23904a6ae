#include "attach/process.h"

#include "attach/process_facts.h"
#include "common/cleanup.h"
#include "common/os/preload_check.h"
#include "common/os/procfs.h"
#include "common/program_list.h"
#include "common/text.h"

#include <errno.h>
#include <stdio.h>

enum { FEW_PROCESSES = 16, PAUSE_DIVISOR = 8 };
#define WATCHING_PAUSE_NS (100 * MILLISECOND_NS)
#define PAUSE_PER_ATTACHED_PROCESS_NS MILLISECOND_NS

struct attached_process *attached_process_create(int pid, struct attach_plan *plan,
						 const struct tree *tree, bool is_young)
{
	struct attached_process attached_process = {
		.image = { .plan = plan, .pid = pid, .memory_fd = -1 },
		.tree = tree,
		.is_young = is_young,
		.changed_ns = clock_ns(CLOCK_MONOTONIC)
	};
	clock_getcpuclockid(pid, &attached_process.clock);
	return xmemdup(&attached_process, sizeof attached_process);
}

static void end_image(struct attached_process *attached_process, enum wire_type last_record)
{
	if (attached_process->is_sampled) {
		thread_list_close(&attached_process->thread_list, last_record);
		layout_close(&attached_process->image.layout);
	}
	attached_process->is_sampled = false;
	close_fd(&attached_process->image.memory_fd);
}

void attached_process_free(struct attached_process *attached_process)
{
	end_image(attached_process, WIRE_EXIT);
	record_writer_close(&attached_process->image.record_writer);
	free(attached_process);
}

static bool is_ours_to_sample(const struct attached_process *attached_process)
{
	struct attach_plan *plan = attached_process->image.plan;
	int pid = attached_process->image.pid;
	if (!plan->command)
		return true;
	/* Until its exec, the command is a copy of `sleepy`, which has no preload. */
	if (plan->has_preload && attached_process->is_inherited && attached_process->is_command)
		return false;
	if (!preload_explain_failure(pid))
		return false;
	AUTO_FREE char *name = process_first_argument(pid);
	if (!program_list_chooses(plan->programs, name))
		return false;
	/* Its check is put off until here, as most commands start no such program. */
	struct error unused;
	plan->pid = pid;
	return !plan->has_preload || attach_check(plan, &unused);
}

bool attached_process_begin(struct attached_process *attached_process, struct error *err)
{
	struct image *image = &attached_process->image;
	struct image_facts before = { 0 }, facts;
	image_facts_read(image->pid, &before);
	AUTO_CLOSE int memory_fd = procfs_open(image->pid, "mem");
	if (memory_fd < 0)
		return errno == ESRCH || errno == ENOENT || /* It is ending, or in an exec. */
		       error_from_errno(err, errno, "its memory cannot be read");
	/* Across the exec that follows a vfork, that would be the parent's memory, which stays. */
	if (!image_facts_read(image->pid, &facts) || !facts.is_loaded ||
	    facts.is_inherited != before.is_inherited)
		return true; /* The next round tries again. */
	image->memory_fd = take_fd(&memory_fd);
	attached_process->is_inherited = facts.is_inherited;
	if (!is_ours_to_sample(attached_process))
		return true;

	record_writer_close(&image->record_writer);
	if (!record_writer_open(&image->record_writer, attached_process->tree, err))
		return false;
	layout_open(&image->layout, image->pid, image->memory_fd, &image->record_writer);
	thread_list_open(&attached_process->thread_list, image, facts.first_sp,
			 attached_process->is_young);
	attached_process->is_sampled = attached_process->is_young = true;
	AUTO_FREE char *program = attach_program_name(image->pid);
	AUTO_FREE char *command = procfs_command(image->pid) ?: xstrdup("");
	struct introduction who = { image->pid, procfs_own_tid(image->pid, image->pid), program,
				    command };
	return record_writer_connect(&image->record_writer, image->plan, &who, err);
}

bool attached_process_announce(struct attached_process *attached_process, struct error *err)
{
	struct image *image = &attached_process->image;
	char command[WIRE_MAX_COMMAND] = "";
	for (char *const *word = image->plan->command; *word; word++)
		snprintf(command + strlen(command), sizeof command - strlen(command), "%s%s",
			 word == image->plan->command ? "" : " ", *word);
	AUTO_FREE char *program = xstrndup(text_base_name(*image->plan->command), NAME_MAX);
	if (!record_writer_open(&image->record_writer, attached_process->tree, err))
		return false;
	image->memory_fd = procfs_open(image->pid, "mem");
	attached_process->is_inherited = true;
	record_writer_thread(&image->record_writer,
			     &(struct wire_thread){ .header.type = WIRE_EXEC,
						    .tid = image->pid,
						    .time_ns = clock_ns(CLOCK_MONOTONIC),
						    .cpu_ns = clock_ns(attached_process->clock) });
	struct introduction who = { image->pid, image->pid, program, command };
	return record_writer_connect(&image->record_writer, image->plan, &who, err);
}

static bool image_has_gone(const struct attached_process *attached_process, bool has_run)
{
	struct image_facts facts;
	return pread(attached_process->image.memory_fd, &(char){ 0 }, 1, 0) == 0 ||
	       (attached_process->is_inherited && has_run &&
		image_facts_read(attached_process->image.pid, &facts) && !facts.is_inherited);
}

/* False if the process has ended instead. */
static bool follow_exec(struct attached_process *attached_process)
{
	struct image *image = &attached_process->image;
	if (!procfs_live_thread(image->pid))
		return false;
	bool was_sampled = attached_process->is_sampled;
	end_image(attached_process, WIRE_EXEC);
	struct error err;
	if (!attached_process_begin(attached_process, &err) && was_sampled &&
	    image->record_writer.ring.control) {
		error_prefix(&err, "it was not followed beyond an exec");
		record_writer_warning(&image->record_writer, err.message);
	}
	return true;
}

/* A process that is not sampled is only watched for an exec, which is less and less likely. One of
 * many that stands still is looked at as seldom as an idle thread would be. */
static int64_t find_pause_ns(const struct attached_process *attached_process, int64_t now_ns,
			     size_t attached_process_count)
{
	int64_t longest_ns =
		MAX(attached_process->is_sampled ? 0 : WATCHING_PAUSE_NS,
		    attached_process_count > FEW_PROCESSES
			    ? (int64_t)attached_process_count * PAUSE_PER_ATTACHED_PROCESS_NS
			    : 0);
	return MIN((now_ns - attached_process->changed_ns) / PAUSE_DIVISOR, longest_ns);
}

bool attached_process_attend(struct attached_process *attached_process, int64_t now_ns,
			     int64_t round_ns, size_t attached_process_count)
{
	struct image *image = &attached_process->image;
	if (now_ns < attached_process->next_poll_ns)
		return true;
	bool has_run = true;
	if (attached_process->is_inherited || !attached_process->is_sampled) {
		int64_t cpu_ns = clock_ns(attached_process->clock);
		has_run = cpu_ns != attached_process->cpu_ns;
		attached_process->cpu_ns = cpu_ns;
	}
	if (image->memory_fd < 0 || image_has_gone(attached_process, has_run)) {
		if (image->memory_fd >= 0)
			attached_process->changed_ns = now_ns;
		if (!follow_exec(attached_process))
			return false;
	}
	if (attached_process->is_sampled &&
	    thread_list_attend(&attached_process->thread_list, now_ns, round_ns)) {
		layout_keep_up(&image->layout, now_ns);
		attached_process->changed_ns = now_ns;
	}
	attached_process->next_poll_ns =
		now_ns + find_pause_ns(attached_process, now_ns, attached_process_count);
	return true;
}
