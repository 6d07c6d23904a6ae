#include "cli/record/record.h"

#include "cli/record/child.h"
#include "cli/record/collector.h"
#include "cli/record/jit_flags.h"
#include "cli/record/output.h"
#include "cli/record/process.h"
#include "cli/record/program.h"
#include "common/cleanup.h"
#include "common/text.h"
#include "report/terminal/messages.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 }; /* As the shell's. */

static void add_to_list(const char *variable, const char *item, bool in_front)
{
	const char *list = getenv(variable);
	AUTO_FREE char *longer =
		list && *list ? xasprintf("%s:%s", in_front ? item : list, in_front ? list : item)
			      : xstrdup(item);
	setenv(variable, longer, 1);
}

static bool prepare_environment(const struct program_traits *traits, struct error *err)
{
	char sampler[PATH_MAX];
	if (!find_product("libsleepy.so", sampler, err))
		return false;
	if (strpbrk(sampler,
		    " :")) { /* LD_PRELOAD has no quoting, but LD_LIBRARY_PATH takes spaces. */
		if (strpbrk(sampler, ":;"))
			return error_set(err, "%s cannot be preloaded from a path with a colon",
					 sampler);
		*strrchr(sampler, '/') = '\0';
		add_to_list("LD_LIBRARY_PATH", sampler, false);
		snprintf(sampler, sizeof sampler, "libsleepy.so");
	}
	unsetenv("CPUPROFILE");	   /* The sampler would start a collector of its own for that. */
	if (getenv("HEAPPROFILE")) /* Likewise, but tcmalloc may want that one. */
		setenv("SLEEPY_HEAP", "0", false);
	add_to_list("LD_PRELOAD", sampler, false);
	if (traits->uses_shared_asan)
		add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0", true);
	return true;
}

static int follow(const struct record_request *request, const struct program_traits *traits,
		  const struct jit_flags *jit_flags, struct child *child,
		  const struct output *output, int outcome_fd)
{
	child_wait(child, outcome_fd);
	struct outcome outcome = collector_await_file(outcome_fd, output);
	struct error *err = &outcome.error;
	if (outcome.lacks_profile && traits->ignores_preload)
		error_set(err, "%s ignores LD_PRELOAD, since %s", request->command[0],
			  traits->ignores_preload);
	if (outcome.lacks_profile)
		error_prefix(err, "no profile");
	else if (traits->ignores_preload)
		fprintf(stderr, "sleepy: the profile has only the command's children, since %s\n",
			traits->ignores_preload);
	int own_status = outcome.is_written && (request->quiet || collector_show_file(output, err))
				 ? STATUS_DONE
				 : end_with_error(err);
	child_wait(child, -1);
	jit_flags_clean_up(jit_flags, child->pid);
	int status = child_pass_on_status(child);
	return status || outcome.is_empty ? status : own_status;
}

/* The child has not called exec yet. Even one that takes the preload may start static programs. */
static bool start_remote_sampler(struct record_request *request, bool is_needed, int pid,
				 const struct tree *tree, struct error *err)
{
	struct attach_plan *plan = &request->plan;
	plan->pid = pid;
	plan->command = request->command;
	plan->has_preload = !is_needed;
	AUTO_CLOSE int control = -1;
	bool has_started = !request->is_exact && record_complete_plan(request, err) &&
			   (!is_needed || attach_check(plan, err)) &&
			   attach_start(plan, tree, &control, err);
	return has_started || !is_needed ||
	       error_prefix(err, "cannot profile %s from outside", request->command[0]);
}

static int record_command(struct record_request *request)
{
	AUTO_FREE char *pattern = xstrdup(request->output); /* It may point into the environment. */
	struct output output;
	char assignment[TREE_TEXT_SIZE];
	struct program_traits traits = program_inspect(request->command[0]);
	/* It would load the sampler, and then take its signal without passing a wrapper. */
	request->stays_outside |= traits.needs_no_library && !request->is_exact;
	bool is_outside = request->stays_outside || (traits.lacks_glibc && !request->is_exact);
	if (traits.lacks_glibc && !is_outside)
		traits.ignores_preload = traits.lacks_glibc;
	unsetenv("SLEEPY_OUTPUT");
	unsetenv("SLEEPY_SOCKET");
	AUTO(jit_flags_free) struct jit_flags jit_flags = { 0 };
	char **command = request->is_exact ? request->command
					   : jit_flags_supply(&jit_flags, request->command);
	struct child child;
	struct error err;
	if (request->samples_heap && is_outside) {
		error_set(&err, "the heap of %s cannot be seen, since %s", request->command[0],
			  traits.lacks_glibc ?: "it uses no library");
		return end_with_error(&err);
	}
	if ((!request->stays_outside && !prepare_environment(&traits, &err)) ||
	    !child_create(
		    command,
		    (is_outside ? CHILD_IS_WATCHED : 0) |
			    (output_takes_standard_output(pattern) ? CHILD_WRITES_TO_STDERR : 0),
		    &child, &err))
		return end_with_error(&err);
	struct tree tree;
	AUTO_CLOSE int outcome_fd = -1;
	if (!output_open(pattern, text_base_name(request->command[0]), child.pid, &output, &err) ||
	    !output_check_for_profile(&output, request->command, &err) ||
	    !collector_start(&output, child.pid, request->duration, &tree, &outcome_fd, &err) ||
	    !start_remote_sampler(request, is_outside, child.pid, &tree, &err)) {
		child_abandon(&child);
		return end_with_error(&err);
	}

	tree_format(&tree, assignment);
	int reason = child_release(&child, assignment);
	if (!reason)
		return follow(request, &traits, &jit_flags, &child, &output, outcome_fd);
	error_from_errno(&err, reason, "cannot run %s", request->command[0]);
	end_with_error(&err);
	return reason == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

int command_record(int argc, char **argv)
{
	static struct record_request request;
	struct error err;
	if (!record_parse(argc, argv, &request, &err))
		return end_with_bad_usage("record", "%s", err.message);
	if (request.wants_help) {
		fputs(record_help, stdout);
		return end_after_output();
	}
	return request.plan.pid ? record_process(&request) : record_command(&request);
}
