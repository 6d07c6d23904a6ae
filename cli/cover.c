#include "cli/commands.h"
#include "cli/record/child.h"
#include "cli/record/output.h"
#include "common/cleanup.h"
#include "common/suggest.h"
#include "common/text.h"
#include "cover/lcov/tracefile.h"
#include "cover/session.h"
#include "report/terminal/messages.h"
#include "report/text/cover_summary.h"

#include <errno.h>
#include <getopt.h>
#include <sys/stat.h>

#define DEFAULT_TRACEFILE "sleepy-%e-%p.info"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 }; /* As the shell's. */

static const char help[] =
	"Usage: sleepy cover [OPTION...] -- COMMAND [ARGUMENT...]\n"
	"       sleepy cover [-o FILE] --merge FILE [--merge FILE...]\n"
	"\n"
	"Runs COMMAND, and shows which functions and lines of it, and of the programs that it\n"
	"starts, never ran. They need -g, and no other flag. Its streams, terminal, signals and\n"
	"exit status pass through. Without a command, it shows and merges earlier runs.\n"
	"\n"
	"  -o, --output FILE  the lcov tracefile to write; %e is the program, %p the pid of\n"
	"                     sleepy, %t the time (" DEFAULT_TRACEFILE ")\n"
	"  -a, --append       merge with the runs that this file holds, instead of replacing them\n"
	"  --merge FILE       merge with the runs of another tracefile; repeatable\n"
	"  --only P           cover only matching code; module:GLOB chooses libraries; repeatable\n"
	"  --except P         leave matching code out; repeatable\n"
	"  --system-headers   also cover code from the system's headers and Rust's library\n"
	"  --all              also list the functions that ran completely\n"
	"  -q, --quiet        do not print the summary\n"
	"\n"
	"P is Class::, Class::method, function, /regex/, file:GLOB or module:GLOB.\n"
	"\n"
	"Example:\n"
	"  sleepy cover -o tests.info -- make test\n"
	"  genhtml -o coverage tests.info\n";

struct request {
	const char *output;
	ARRAY(const char *) merged;
	struct scope scope;
	bool appends, shows_all, quiet, wants_help;
	char **command; /* NULL if there is none. */
};

static void request_free(struct request *request)
{
	free(request->merged.items);
	scope_free(&request->scope);
}

static bool take_option(int option, const char *value, struct request *request, struct error *err)
{
	switch (option) {
	case 'o':
		request->output = value;
		return *value || error_set(err, "-o needs a file's name");
	case 'm':
		ARRAY_PUSH(request->merged, value);
		return true;
	case 'O':
	case 'X':
		return scope_add(&request->scope, value, option == 'X', err);
	case 'S':
		return request->scope.has_system_headers = true;
	case 'a':
		return request->appends = true;
	case 'A':
		return request->shows_all = true;
	case 'q':
		return request->quiet = true;
	case 'h':
		return request->wants_help = true;
	default:
		return false;
	}
}

static bool check(const struct request *request, struct error *err)
{
	const struct scope *scope = &request->scope;
	if (!request->command && !request->merged.count)
		return error_set(err, "no command to cover");
	if (request->appends && !request->output)
		return error_set(err, "--append needs -o FILE");
	if (!request->command &&
	    (scope->only.count || scope->except.count || scope->has_system_headers))
		return error_set(err,
				 "--only, --except and --system-headers need a command to run");
	return true;
}

static bool parse(int argc, char **argv, struct request *request, struct error *err)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "append", no_argument, NULL, 'a' },
		{ "merge", required_argument, NULL, 'm' },
		{ "only", required_argument, NULL, 'O' },
		{ "except", required_argument, NULL, 'X' },
		{ "system-headers", no_argument, NULL, 'S' },
		{ "all", no_argument, NULL, 'A' },
		{ "quiet", no_argument, NULL, 'q' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	while (optind < argc) {
		int option = getopt_long(argc, argv, "+:o:aqh", options, NULL);
		/* In `--merge *.info`, the further words are files too. A command needs its `--`.
		 */
		if (option == -1 && (!request->merged.count || !strcmp(argv[optind - 1], "--")))
			break;
		if (option == '?' || option == ':')
			return error_bad_option(err, option, argv, options);
		if (option == -1)
			ARRAY_PUSH(request->merged, argv[optind++]);
		else if (!take_option(option, optarg ? optarg : "", request, err))
			return false;
	}
	request->command = optind < argc ? argv + optind : NULL;
	return request->wants_help || check(request, err);
}

static bool is_same_file(const char *path, const char *other_path)
{
	struct stat one, other;
	return stat(path, &one) == 0 && stat(other_path, &other) == 0 &&
	       one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

/* Damage shows before the command runs. The output is read again when it is written. */
static bool read_earlier_runs(const struct request *request, struct session_output *output,
			      struct counts *earlier, struct error *err)
{
	ARRAY_FOREACH(path, request->merged) {
		if (output->path && is_same_file(*path, output->path)) {
			output->appends = true;
			continue;
		}
		AUTO(counts_free) struct counts runs = { 0 };
		if (!tracefile_read(*path, &runs, err))
			return false;
		counts_merge(earlier, &runs, COUNTS_SUM);
	}
	AUTO(counts_free) struct counts kept = { 0 };
	return !output->appends || tracefile_read_if_there(output->path, &kept, err);
}

static void print_notes(const struct findings *findings)
{
	ARRAY_FOREACH(note, findings->notes)
		fprintf(stderr, "sleepy: %s\n", *note);
}

static int merge(const struct request *request, struct session_output output, struct findings *sum)
{
	struct error err;
	if (output.path &&
	    !(output.appends ? tracefile_update(output.path, &sum->counts, COUNTS_SUM, &err)
			     : tracefile_write(output.path, &sum->counts, &err)))
		return end_with_error(&err);
	if (!request->quiet)
		cover_summary_print(
			output.path && output_takes_standard_output(output.path) ? stderr : stdout,
			&sum->counts, request->shows_all);
	findings_note_edits(sum, &sum->counts);
	print_notes(sum);
	return end_after_output();
}

static int conclude(const struct request *request, struct session *session, const char *path)
{
	AUTO(findings_free) struct findings findings = { 0 };
	struct error err;
	bool is_saved = session_finish(session, &findings, &err);
	setvbuf(stderr, NULL, _IOLBF, 0);
	if (is_saved && !request->quiet) {
		fputc('\n', stderr);
		cover_summary_print(stderr, &findings.counts, request->shows_all);
		fputc('\n', stderr);
		findings_note(&findings, "wrote %s", path);
	}
	print_notes(&findings);
	return is_saved ? STATUS_DONE : end_with_error(&err);
}

static int run(const struct request *request, struct session_output output)
{
	struct error err;
	struct session session;
	struct child child;
	if (!session_start(&request->scope, output, &session, &err) ||
	    !child_create(request->command,
			  CHILD_IS_WATCHED | (output_takes_standard_output(output.path)
						      ? CHILD_WRITES_TO_STDERR
						      : 0),
			  &child, &err))
		return end_with_error(&err);
	if (!session_follow(&session, child.pid, &err)) {
		child_abandon(&child);
		return end_with_error(&err);
	}
	static const char no_assignment[TREE_TEXT_SIZE];
	int reason = child_release(&child, no_assignment);
	if (reason) {
		error_from_errno(&err, reason, "cannot run %s", request->command[0]);
		end_with_error(&err);
		return reason == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	}
	child_wait(&child, -1);
	int own_status = conclude(request, &session, output.path);
	return child_pass_on_status(&child) ?: own_status;
}

int command_cover(int argc, char **argv)
{
	AUTO(request_free) struct request request = { 0 };
	struct error err;
	if (!parse(argc, argv, &request, &err))
		return end_with_bad_usage("cover", "%s", err.message);
	if (request.wants_help) {
		fputs(help, stdout);
		return end_after_output();
	}

	struct output file = { .stream = -1 };
	const char *program = request.command ? text_base_name(request.command[0]) : "merged";
	bool writes = request.command || request.output;
	AUTO(findings_free) struct findings earlier = { 0 };
	struct session_output output = { writes ? file.path : NULL, &earlier.counts,
					 request.appends };
	if ((writes &&
	     !output_open(request.output ?: DEFAULT_TRACEFILE, program, getpid(), &file, &err)) ||
	    !read_earlier_runs(&request, &output, &earlier.counts, &err))
		return end_with_error(&err);
	close_fd(&file.stream); /* The tracer is a fork, to which the path means the same. */
	return request.command ? run(&request, output) : merge(&request, output, &earlier);
}
