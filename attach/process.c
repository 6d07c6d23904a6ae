#include "attach/process.h"

#include "attach/process_facts.h"
#include "common/cleanup.h"
#include "common/os/preload_check.h"
#include "common/program_list.h"
#include "common/text.h"

#include <errno.h>
#include <stdio.h>

enum { FEW_SUBJECTS = 16, PAUSE_DIVISOR = 8 };
#define WATCHING_PAUSE_NS (100 * MILLISECOND_NS)
#define PAUSE_PER_SUBJECT_NS MILLISECOND_NS

struct subject *subject_create(int pid, struct attach_plan *plan, const struct tree *tree,
			       bool is_young)
{
	struct subject subject = { .image = { .plan = plan, .pid = pid, .memory_fd = -1 },
				   .tree = tree,
				   .is_young = is_young,
				   .changed_ns = clock_ns(CLOCK_MONOTONIC) };
	clock_getcpuclockid(pid, &subject.clock);
	return xmemdup(&subject, sizeof subject);
}

static void end_image(struct subject *subject, enum wire_type last_word)
{
	if (subject->is_sampled) {
		roster_close(&subject->roster, last_word);
		layout_close(&subject->image.layout);
	}
	subject->is_sampled = false;
	close_fd(&subject->image.memory_fd);
}

void subject_free(struct subject *subject)
{
	end_image(subject, WIRE_EXIT);
	feed_close(&subject->image.feed);
	free(subject);
}

static bool is_ours_to_sample(const struct subject *subject)
{
	struct attach_plan *plan = subject->image.plan;
	int pid = subject->image.pid;
	if (!plan->command)
		return true;
	if (!absence_explain(pid))
		return false;
	AUTO_FREE char *name = process_first_argument(pid);
	if (!program_list_chooses(plan->programs, name))
		return false;
	/* Its check is put off until here, as most commands start no such program. */
	struct error unused;
	plan->pid = pid;
	return !plan->has_preload || attach_check(plan, &unused);
}

bool subject_begin(struct subject *subject, struct error *err)
{
	struct image *image = &subject->image;
	struct image_facts facts;
	AUTO_CLOSE int memory_fd = procfs_open(image->pid, "mem");
	if (memory_fd < 0)
		return errno == ESRCH || errno == ENOENT || /* It is ending, or in an exec. */
		       error_from_errno(err, errno, "its memory cannot be read");
	if (!image_facts_read(image->pid, &facts) || !facts.is_loaded)
		return true; /* The next round tries again. */
	image->memory_fd = take_fd(&memory_fd);
	subject->is_inherited = facts.is_inherited;
	if (!is_ours_to_sample(subject))
		return true;

	feed_close(&image->feed);
	if (!feed_open(&image->feed, subject->tree, err))
		return false;
	layout_open(&image->layout, image->pid, image->memory_fd, &image->feed);
	roster_open(&subject->roster, image, facts.first_sp, subject->is_young);
	subject->is_sampled = subject->is_young = true;
	AUTO_FREE char *program = attach_program_name(image->pid);
	AUTO_FREE char *command = process_command(image->pid);
	struct introduction who = { image->pid, procfs_own_tid(image->pid, image->pid), program,
				    command };
	return feed_connect(&image->feed, image->plan, &who, err);
}

bool subject_announce(struct subject *subject, struct error *err)
{
	struct image *image = &subject->image;
	char command[WIRE_MAX_COMMAND] = "";
	for (char *const *word = image->plan->command; *word; word++)
		snprintf(command + strlen(command), sizeof command - strlen(command), "%s%s",
			 word == image->plan->command ? "" : " ", *word);
	AUTO_FREE char *program = xstrndup(text_base_name(*image->plan->command), NAME_MAX);
	if (!feed_open(&image->feed, subject->tree, err))
		return false;
	image->memory_fd = procfs_open(image->pid, "mem");
	subject->is_inherited = true;
	feed_thread(&image->feed, &(struct wire_thread){ .header.type = WIRE_EXEC,
							 .tid = image->pid,
							 .time_ns = clock_ns(CLOCK_MONOTONIC),
							 .cpu_ns = clock_ns(subject->clock) });
	struct introduction who = { image->pid, image->pid, program, command };
	return feed_connect(&image->feed, image->plan, &who, err);
}

static bool image_has_gone(const struct subject *subject, bool has_run)
{
	struct image_facts facts;
	return pread(subject->image.memory_fd, &(char){ 0 }, 1, 0) == 0 ||
	       (subject->is_inherited && has_run && image_facts_read(subject->image.pid, &facts) &&
		!facts.is_inherited);
}

/* False if the process has ended instead. */
static bool follow_exec(struct subject *subject)
{
	struct image *image = &subject->image;
	if (!procfs_live_thread(image->pid))
		return false;
	bool was_sampled = subject->is_sampled;
	end_image(subject, WIRE_EXEC);
	struct error err;
	if (!subject_begin(subject, &err) && was_sampled && image->feed.ring.control) {
		error_prefix(&err, "it was not followed beyond an exec");
		feed_warning(&image->feed, err.message);
	}
	return true;
}

/* A process that is not sampled is only watched for an exec, which is less and less likely. One of
 * many that stands still is looked at as seldom as an idle thread would be. */
static int64_t find_pause_ns(const struct subject *subject, int64_t now_ns, size_t subject_count)
{
	int64_t longest_ns = MAX(
		subject->is_sampled ? 0 : WATCHING_PAUSE_NS,
		subject_count > FEW_SUBJECTS ? (int64_t)subject_count * PAUSE_PER_SUBJECT_NS : 0);
	return MIN((now_ns - subject->changed_ns) / PAUSE_DIVISOR, longest_ns);
}

bool subject_attend(struct subject *subject, int64_t now_ns, int64_t round_ns, size_t subject_count)
{
	struct image *image = &subject->image;
	if (now_ns < subject->next_look_ns)
		return true;
	bool has_run = true;
	if (subject->is_inherited || !subject->is_sampled) {
		int64_t cpu_ns = clock_ns(subject->clock);
		has_run = cpu_ns != subject->cpu_ns;
		subject->cpu_ns = cpu_ns;
	}
	if (image->memory_fd < 0 || image_has_gone(subject, has_run)) {
		if (image->memory_fd >= 0)
			subject->changed_ns = now_ns;
		if (!follow_exec(subject))
			return false;
	}
	if (subject->is_sampled && roster_attend(&subject->roster, now_ns, round_ns)) {
		layout_keep_up(&image->layout, now_ns);
		subject->changed_ns = now_ns;
	}
	subject->next_look_ns = now_ns + find_pause_ns(subject, now_ns, subject_count);
	return true;
}
