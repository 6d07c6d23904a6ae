#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/record_child.h"
#include "cli/record_collector.h"
#include "cli/record_program.h"
#include "common/cleanup.h"
#include "common/paths.h"
#include "common/seconds.h"
#include "common/text.h"
#include "common/wire.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 }; /* As the shell's. */

static const char help[] =
	"Usage: sleepy record [OPTION...] -- COMMAND [ARGUMENT...]\n"
	"\n"
	"Runs COMMAND and writes one profile for it and all that it starts. Its streams,\n"
	"terminal, signals and exit status pass through.\n"
	"\n"
	"  -o, --output FILE  where to write; %e is the program, %p its pid, %t the time\n"
	"                     (" DEFAULT_OUTPUT ")\n"
	"  --hz N             samples per second per thread, 1 to 10000 (250)\n"
	"  --engine E         auto, timer, itimer or perf (auto)\n"
	"  --cpu-only         leave blocked time out\n"
	"  --duration S       write the profile after S seconds; COMMAND runs on\n"
	"  -q, --quiet        do not print the top of the report\n"
	"\n"
	"Exact counts and times instead of samples (all but --calls may be repeated):\n"
	"  --calls            of code built with -finstrument-functions\n"
	"  --imports GLOB     of library calls made by matching modules; no rebuild\n"
	"  --callers-of GLOB  of library calls into matching modules; no rebuild\n"
	"  --only P           count only functions that match P\n"
	"  --except P         leave those out; their time goes to the caller\n"
	"\n"
	"Examples:\n"
	"  sleepy record -o build.pb.gz -- make -j4\n"
	"  sleepy record --calls --only 'Parser::' -- ./app\n"
	"  sleepy record --callers-of 'libz.*' -- git gc\n";

struct request {
	const char *output, *duration;
	bool quiet, wants_help;
	char **command;
	unsigned lists_given; /* A bit for each of pattern_lists. */
};

enum { OPTION_ONLY = 256, OPTION_EXCEPT, OPTION_IMPORTS, OPTION_CALLERS_OF };
static const struct {
	const char *flag, *variable;
} pattern_lists[] = {
	{ "--only", "SLEEPY_ONLY" },
	{ "--except", "SLEEPY_EXCEPT" },
	{ "--imports", "SLEEPY_IMPORTS" },
	{ "--callers-of", "SLEEPY_CALLERS_OF" },
};

/* The first use of a flag replaces what was inherited; further ones add to it. */
static bool add_pattern(int option, const char *pattern, struct request *request, struct error *err)
{
	int index = option - OPTION_ONLY;
	if (!*pattern)
		return error_set(err, "%s needs a pattern", pattern_lists[index].flag);
	AUTO_FREE char *escaped = xcalloc(2 * strlen(pattern) + 1, 1);
	for (char *to = escaped; *pattern; *to++ = *pattern++)
		if (*pattern == ',')
			*to++ = '\\';
	const char *variable = pattern_lists[index].variable;
	AUTO_FREE char *list = request->lists_given & 1U << index
				       ? xasprintf("%s,%s", getenv(variable), escaped)
				       : xstrdup(escaped);
	request->lists_given |= 1U << index;
	return setenv(variable, list, 1) == 0;
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);
	return value && *value && strcmp(value, "0") != 0;
}

static bool check_filters(const struct request *request, struct error *err)
{
	if (is_set("SLEEPY_CALLS") || is_set("SLEEPY_IMPORTS") || is_set("SLEEPY_CALLERS_OF"))
		return true;
	for (int index = 0; index <= OPTION_EXCEPT - OPTION_ONLY; index++)
		if (request->lists_given & 1U << index)
			return error_set(err,
					 "%s needs --calls, --imports or --callers-of; to filter "
					 "samples, give it to `sleepy report`",
					 pattern_lists[index].flag);
	return true;
}

static bool set_rate(const char *text, struct error *err)
{
	char *end;
	long hz = strtol(text, &end, 10);
	if (*end || hz < 1 || hz > WIRE_MAX_HZ)
		return error_set(err, "--hz takes a whole number from 1 to %d, not '%s'",
				 WIRE_MAX_HZ, text);
	return setenv("SLEEPY_HZ", text, 1) == 0;
}

static bool set_engine(const char *text, struct error *err)
{
	bool is_known = strcmp(text, "auto") == 0;
	for (uint32_t engine = WIRE_ENGINE_TIMER; engine <= WIRE_ENGINE_PERF; engine++)
		is_known |= strcmp(text, wire_engine_name(engine)) == 0;
	if (!is_known)
		return error_set(err, "--engine takes auto, timer, itimer or perf, not '%s'", text);
	return setenv("SLEEPY_ENGINE", text, 1) == 0;
}

static bool take_option(int option, const char *value, const char *word, struct request *request,
			struct error *err)
{
	int64_t duration_ns;
	switch (option) {
	case 'o':
		request->output = value;
		return *value || error_set(err, "-o needs a file's name");
	case 'z':
		return set_rate(value, err);
	case 'e':
		return set_engine(value, err);
	case 'c':
		return setenv("SLEEPY_WALL", "0", 1) == 0;
	case 'd':
		request->duration = value;
		return parse_seconds("--duration", value, &duration_ns, err);
	case 'C':
		return setenv("SLEEPY_CALLS", "1", 1) == 0;
	case OPTION_ONLY ... OPTION_CALLERS_OF:
		return add_pattern(option, value, request, err);
	case 'q':
		return request->quiet = true;
	case 'h':
		return request->wants_help = true;
	case ':':
		return error_set(err, "%s needs a value", word);
	default:
		return error_set(err, "unknown option '%s'", word);
	}
}

static bool parse(int argc, char **argv, struct request *request, struct error *err)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "hz", required_argument, NULL, 'z' },
		{ "engine", required_argument, NULL, 'e' },
		{ "cpu-only", no_argument, NULL, 'c' },
		{ "duration", required_argument, NULL, 'd' },
		{ "calls", no_argument, NULL, 'C' },
		{ "only", required_argument, NULL, OPTION_ONLY },
		{ "except", required_argument, NULL, OPTION_EXCEPT },
		{ "imports", required_argument, NULL, OPTION_IMPORTS },
		{ "callers-of", required_argument, NULL, OPTION_CALLERS_OF },
		{ "quiet", no_argument, NULL, 'q' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	const char *inherited = getenv("SLEEPY_OUTPUT");
	*request =
		(struct request){ .output = inherited && *inherited ? inherited : DEFAULT_OUTPUT };
	for (int option; (option = getopt_long(argc, argv, "+:o:qh", options, NULL)) != -1;)
		if (!take_option(option, optarg ? optarg : "", argv[optind - 1], request, err))
			return false;
	request->command = argv + optind;
	if (request->wants_help)
		return true;
	return check_filters(request, err) &&
	       (optind < argc || error_set(err, "no command to record"));
}

static void add_to_list(const char *variable, const char *item, bool in_front)
{
	const char *list = getenv(variable);
	AUTO_FREE char *longer =
		list && *list ? xasprintf("%s:%s", in_front ? item : list, in_front ? list : item)
			      : xstrdup(item);
	setenv(variable, longer, 1);
}

static bool prepare_environment(const struct program_traits *traits, char sleepyd[PATH_MAX],
				struct error *err)
{
	char sampler[PATH_MAX];
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	if (!self && !(self = realpath((const char *)getauxval(AT_EXECFN), NULL)))
		return error_from_errno(err, errno, "cannot find where sleepy itself is");
	if (!find_sibling(self, "libsleepy.so", sampler, err) ||
	    !find_sibling(self, "sleepyd", sleepyd, err))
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
	add_to_list("LD_PRELOAD", sampler, false);
	if (traits->uses_shared_asan)
		add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0", true);
	unsetenv("SLEEPY_OUTPUT");
	unsetenv("SLEEPY_SOCKET");
	return true;
}

static bool report(const struct request *request, const char *path, struct error *err)
{
	if (request->quiet)
		return true;
	AUTO_FREE char *shown = text_for_terminal(path);
	struct stat status;
	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	    !report_summary(path, stderr, err))
		return false;
	fprintf(stderr, "\nsleepy: wrote %s\n", shown);
	return true;
}

static int follow(const struct request *request, const struct program_traits *traits,
		  struct child *child, const char *path, int outcome_fd)
{
	struct error err;
	child_wait(child, outcome_fd);
	bool has_file = collector_await_file(outcome_fd, &err);
	if (!has_file && traits->ignores_preload)
		error_set(&err, "%s ignores LD_PRELOAD, since %s", request->command[0],
			  traits->ignores_preload);
	if (!has_file)
		error_prefix(&err, "no profile");
	else if (traits->ignores_preload)
		fprintf(stderr, "sleepy: the profile has only the command's children, since %s\n",
			traits->ignores_preload);
	int own_status =
		has_file && report(request, path, &err) ? STATUS_DONE : end_with_error(&err);
	child_wait(child, -1);
	int status = child_pass_on_status(child);
	return status ? status : own_status;
}

int command_record(int argc, char **argv)
{
	struct request request;
	struct error err;
	if (!parse(argc, argv, &request, &err))
		return end_with_bad_usage("record", "%s", err.message);
	if (request.wants_help) {
		fputs(help, stdout);
		return end_after_output();
	}

	AUTO_FREE char *pattern = xstrdup(request.output); /* It may point into the environment. */
	char sleepyd[PATH_MAX], path[PATH_MAX], assignment[TREE_TEXT_SIZE];
	struct program_traits traits = program_inspect(request.command[0]);
	struct child child;
	if (!prepare_environment(&traits, sleepyd, &err) ||
	    !child_create(request.command, &child, &err))
		return end_with_error(&err);
	struct tree tree;
	AUTO_CLOSE int outcome_fd = -1;
	if (!output_path(pattern, text_base_name(request.command[0]), child.pid, path, &err) ||
	    !collector_start(sleepyd, path, child.pid, request.duration, &tree, &outcome_fd,
			     &err)) {
		child_abandon(&child);
		return end_with_error(&err);
	}

	tree_format(&tree, assignment);
	int reason = child_release(&child, assignment);
	if (!reason)
		return follow(&request, &traits, &child, path, outcome_fd);
	error_from_errno(&err, reason, "cannot run %s", request.command[0]);
	end_with_error(&err);
	return reason == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}
