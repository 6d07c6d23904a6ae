#include "cli/record/options.h"

#include "common/cleanup.h"
#include "common/memory.h"
#include "common/parse_seconds.h"
#include "common/protocol/heap_period.h"
#include "common/protocol/paths.h"
#include "common/protocol/poll_budget.h"
#include "common/protocol/wire.h"
#include "common/suggest.h"
#include "formats/profile/pattern.h"

#include <string.h>

const char record_help[] =
	"Usage: sleepy record [OPTION...] -- COMMAND [ARGUMENT...]\n"
	"       sleepy record [OPTION...] --pid PID[,PID...]\n"
	"\n"
	"Runs COMMAND and writes one profile for it and all that it starts. Its streams,\n"
	"terminal, signals and exit status pass through.\n"
	"\n"
	"  -p, --pid PID      profile running processes and their descendants instead,\n"
	"                     until they end, --duration is over, or you press Ctrl-C\n"
	"  --no-children      with --pid, leave the descendants out\n"
	"  -o, --output FILE  where to write; %e is the program, %p its pid, %t the time\n"
	"                     (" DEFAULT_OUTPUT "). With -, to standard output;\n"
	"                     COMMAND's own output then goes to stderr\n"
	"  --hz N             samples per second per thread, 1 to 10000 (250)\n"
	"  --engine E         auto, timer, itimer, perf or ptrace (auto); with --pid or a\n"
	"                     static program, auto, perf or ptrace\n"
	"  --cpu-only         leave blocked time out\n"
	"  --heap             also record the bytes that each line allocates and holds\n"
	"  --heap-period N    the same, with a sample every N bytes or so (16K, growing\n"
	"                     to 512K). Less narrows the margins\n"
	"  --poll-budget P    per cent of a CPU for looking at blocked threads (2, and up\n"
	"                     to 3 for hundreds; 0 is no limit). More narrows the margins\n"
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
	"  sleepy record --pid 4242 --duration 30\n"
	"  sleepy record --heap -- ./app\n"
	"  sleepy record --calls --only 'Parser::' -- ./app\n"
	"  sleepy record --callers-of 'libz.*' -- git gc\n";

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
static bool add_pattern(int option, const char *pattern, struct record_request *request,
			struct error *err)
{
	int index = option - OPTION_ONLY;
	if (!*pattern)
		return error_set(err, "%s needs a pattern", pattern_lists[index].flag);
	AUTO(pattern_free) struct pattern parsed = { 0 };
	if (option <= OPTION_EXCEPT && !pattern_parse(pattern, &parsed, err))
		return error_prefix(err, "%s", pattern_lists[index].flag);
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

static bool check_filters(const struct record_request *request, struct error *err)
{
	if (request->is_exact)
		return true;
	for (int index = 0; index <= OPTION_EXCEPT - OPTION_ONLY; index++)
		if (request->lists_given & 1U << index)
			return error_set(err,
					 "%s needs --calls, --imports or --callers-of; to filter "
					 "samples, give it to `sleepy report`",
					 pattern_lists[index].flag);
	return true;
}

static bool parse_number(const char *text, long most, long *number)
{
	char *end;
	*number = strtol(text, &end, 10);
	return !*end && *number >= 1 && *number <= most;
}

static bool set_rate(const char *flag, const char *text, struct record_request *request,
		     struct error *err)
{
	long hz;
	if (!parse_number(text, WIRE_MAX_HZ, &hz))
		return error_set(err, "%s takes a whole number from 1 to %d, not '%s'", flag,
				 WIRE_MAX_HZ, text);
	request->plan.period_ns = SECOND_NS / hz;
	return true;
}

static bool set_engine(const char *text, struct record_request *request, struct error *err)
{
	bool is_known = strcmp(text, "auto") == 0 || strcmp(text, "ptrace") == 0;
	for (uint32_t engine = WIRE_ENGINE_TIMER; engine <= WIRE_ENGINE_PERF; engine++)
		is_known |= strcmp(text, wire_engine_name(engine)) == 0;
	if (!is_known)
		return error_set(
			err, "--engine takes auto, timer, itimer, perf or ptrace, not '%s'", text);
	request->engine = text;
	return strcmp(text, "ptrace") == 0 || setenv("SLEEPY_ENGINE", text, 1) == 0;
}

/* Also as `pidof` and `pgrep` print them. */
static bool add_pids(const char *text, struct record_request *request, struct error *err)
{
	AUTO_FREE char *list = xstrdup(text);
	size_t before = request->pids.count;
	for (char *rest, *word = strtok_r(list, ", \n", &rest); word;
	     word = strtok_r(NULL, ", \n", &rest)) {
		long pid;
		if (!parse_number(word, INT_MAX, &pid))
			return error_set(err,
					 "--pid takes process ids, separated by commas, not '%s'",
					 text);
		ARRAY_PUSH(request->pids, (int)pid);
	}
	if (request->pids.count == before)
		return error_set(err, "--pid needs a process id");
	request->plan.pid = request->pids.items[0];
	request->plan.pids = request->pids.items;
	request->plan.pid_count = request->pids.count;
	return true;
}

static bool check_poll_budget(const char *name, const char *value, struct error *err)
{
	return poll_budget_parse(value, &(int64_t){ 0 }) ||
	       error_set(err, "%s takes " POLL_BUDGET_FORM ", not '%s'", name, value);
}

static bool take_option(int option, const char *value, struct record_request *request,
			struct error *err)
{
	switch (option) {
	case 'o':
		request->output = value;
		return *value || error_set(err, "-o needs a file's name");
	case 'z':
		return set_rate("--hz", value, request, err) && setenv("SLEEPY_HZ", value, 1) == 0;
	case 'p':
		return add_pids(value, request, err);
	case 'n':
		return request->plan.skips_children = true;
	case 'e':
		return set_engine(value, request, err);
	case 'c':
		return setenv("SLEEPY_WALL", "0", 1) == 0;
	case 'P':
		if (!heap_period_parse(value, &(uint32_t){ 0 }))
			return error_set(err, "--heap-period takes " HEAP_PERIOD_FORM ", not '%s'",
					 value);
		setenv("SLEEPY_HEAP_PERIOD", value, 1);
		/* fall through */
	case 'H':
		request->samples_heap = true;
		return setenv("SLEEPY_HEAP", "1", 1) == 0;
	case 'b':
		return check_poll_budget("--poll-budget", value, err) &&
		       setenv("SLEEPY_POLL_BUDGET", value, 1) == 0;
	case 'd':
		request->duration = value;
		return parse_seconds("--duration", value, &request->duration_ns, err);
	case 'C':
		request->is_exact = true;
		return setenv("SLEEPY_CALLS", "1", 1) == 0;
	case OPTION_ONLY ... OPTION_CALLERS_OF:
		request->is_exact |= option >= OPTION_IMPORTS;
		return add_pattern(option, value, request, err);
	case 'q':
		return request->quiet = true;
	default:
		return request->wants_help = true;
	}
}

static bool is_engine(const struct record_request *request, const char *name)
{
	return request->engine && strcmp(request->engine, name) == 0;
}

static bool check_target(const struct record_request *request, struct error *err)
{
	if (request->is_exact && is_engine(request, "ptrace"))
		return error_set(err, "--engine ptrace only samples, and cannot count calls");
	if (request->samples_heap && request->is_exact)
		return error_set(
			err,
			"--heap goes with samples, not with --calls, --imports or --callers-of");
	if (request->samples_heap && (request->plan.pid || is_engine(request, "ptrace")))
		return error_set(err, "--heap works inside the program from its start, so it takes "
				      "a command, and neither --pid nor --engine ptrace");
	if (!request->plan.pid && request->plan.skips_children)
		return error_set(
			err,
			"--no-children goes with --pid; SLEEPY_PROGRAMS chooses among a command's");
	if (!request->plan.pid)
		return *request->command || error_set(err, "no command to record, and no --pid");
	if (*request->command)
		return error_set(err, "give either --pid or a command, not also '%s'",
				 *request->command);
	if (request->is_exact)
		return error_set(err, "--calls, --imports and --callers-of must be there from the "
				      "program's start, so they take a command, not --pid");
	if (is_engine(request, "timer") || is_engine(request, "itimer"))
		return error_set(err,
				 "--engine %s runs inside the program; with --pid it is auto, "
				 "perf or ptrace",
				 request->engine);
	return true;
}

bool record_complete_plan(struct record_request *request, struct error *err)
{
	struct attach_plan *plan = &request->plan;
	const char *hz = getenv("SLEEPY_HZ"), *wall = getenv("SLEEPY_WALL"),
		   *labels = getenv("SLEEPY_LABELS");
	if (!request->engine)
		request->engine = getenv("SLEEPY_ENGINE");
	plan->engine = is_engine(request, "perf")     ? ATTACH_PERF
		       : is_engine(request, "ptrace") ? ATTACH_PTRACE
						      : ATTACH_AUTO;
	plan->has_wall = !wall || strcmp(wall, "0") != 0;
	plan->labels = labels ? labels : "";
	plan->programs = getenv("SLEEPY_PROGRAMS");
	plan->period_ns = SECOND_NS / WIRE_DEFAULT_HZ;
	if (strlen(plan->labels) > WIRE_MAX_LABELS)
		return error_set(err, "SLEEPY_LABELS is longer than %d bytes", WIRE_MAX_LABELS);
	const char *budget = getenv("SLEEPY_POLL_BUDGET");
	if (budget && *budget && !check_poll_budget("SLEEPY_POLL_BUDGET", budget, err))
		return false;
	return !hz || !*hz || set_rate("SLEEPY_HZ", hz, request, err);
}

bool record_parse(int argc, char **argv, struct record_request *request, struct error *err)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "pid", required_argument, NULL, 'p' },
		{ "no-children", no_argument, NULL, 'n' },
		{ "hz", required_argument, NULL, 'z' },
		{ "engine", required_argument, NULL, 'e' },
		{ "cpu-only", no_argument, NULL, 'c' },
		{ "heap", no_argument, NULL, 'H' },
		{ "heap-period", required_argument, NULL, 'P' },
		{ "poll-budget", required_argument, NULL, 'b' },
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
	*request = (struct record_request){ .output = inherited && *inherited ? inherited
									      : DEFAULT_OUTPUT };
	for (int option; (option = getopt_long(argc, argv, "+:o:p:qh", options, NULL)) != -1;) {
		if (option == ':' || option == '?')
			return error_bad_option(err, option, argv, options);
		if (!take_option(option, optarg ? optarg : "", request, err))
			return false;
	}
	request->command = argv + optind;
	request->stays_outside = is_engine(request, "ptrace");
	if (!request->plan.pid)
		request->is_exact |= is_set("SLEEPY_CALLS") || is_set("SLEEPY_IMPORTS") ||
				     is_set("SLEEPY_CALLERS_OF");
	return request->wants_help || (check_filters(request, err) && check_target(request, err));
}
