/* cli/record/options.h: the command line of `sleepy record`. What is meant for the sampler goes
 * straight into the environment. */
#pragma once
#include "attach/attach.h"
#include "common/memory.h"

struct record_request {
	const char *output, *duration, *engine; /* The last two may be NULL. */
	int64_t duration_ns;
	bool quiet, wants_help, is_exact, samples_heap;
	bool stays_outside; /* Nothing is to be preloaded. */
	char **command;
	struct attach_plan plan; /* Its pid is 0 without --pid. */

	/* Private. */
	unsigned lists_given;
	ARRAY(int) pids;
};

extern const char record_help[];

MUST_CHECK bool record_parse(int argc, char **argv, struct record_request *request,
			     struct error *err);
/* Gives the plan the settings that a sampler would find in the environment. */
MUST_CHECK bool record_complete_plan(struct record_request *request, struct error *err);
