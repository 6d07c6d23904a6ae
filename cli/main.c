#include "cli/commands.h"
#include "common/numbers.h"
#include "common/suggest.h"
#include "common/version.h"
#include "report/terminal/messages.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "record", command_record, "Run a command and write its profile" },
	{ "cover", command_cover, "Show which functions and lines of a command never ran" },
	{ "report", command_report, "Show which lines or functions take the time" },
	{ "waits", command_waits, "Show which lines wait, on what, and for whom" },
	{ "timeline", command_timeline, "Show what each thread did when, and find stalls" },
	{ "tree", command_tree, "Show the call tree" },
	{ "calls", command_calls, "Show a function's callers and callees, by line" },
	{ "stacks", command_stacks, "Show whole stacks, to read one by one" },
	{ "annotate", command_annotate,
	  "Show a function's source or instructions, with their time" },
	{ "diff", command_diff, "Show what changed between two versions" },
	{ "export", command_export, "Convert and merge profiles" },
	{ "view", command_view, "Open the HTML report in a browser" },
	{ "doctor", command_doctor, "Check what works on this machine, and for a program" },
	{ "status", command_status, "Show what the running collector is doing" },
};

static void print_help(FILE *out)
{
	fputs("Usage: sleepy COMMAND [OPTION...]\n\n"
	      "Sleepy finds out where a program spends its time, running or waiting.\n\n"
	      "Commands:\n",
	      out);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
	fputs("\nVariables for 'LD_PRELOAD=libsleepy.so ./app'; see libsleepy(7):\n"
	      "  where to     SLEEPY_OUTPUT, SLEEPY_SOCKET, SLEEPY_SERVICE, SLEEPY_LABELS\n"
	      "  what         SLEEPY_HZ, SLEEPY_WALL, SLEEPY_PROGRAMS, SLEEPY_HEAP,\n"
	      "               SLEEPY_HEAP_PERIOD\n"
	      "  how          SLEEPY_ENGINE, SLEEPY_TRANSPORT, SLEEPY_POLL_BUDGET,\n"
	      "               SLEEPY_FORBIDDEN_CALLS\n"
	      "  exact counts SLEEPY_CALLS, SLEEPY_IMPORTS, SLEEPY_CALLERS_OF, SLEEPY_ONLY,\n"
	      "               SLEEPY_EXCEPT\n"
	      "  gperftools'  CPUPROFILE, CPUPROFILE_FREQUENCY, CPUPROFILE_REALTIME,\n"
	      "               CPUPROFILESIGNAL, HEAPPROFILE\n"
	      "SLEEPY_CACHE=0 turns the cache of symbols off.\n"
	      "\nExample:\n"
	      "  sleepy record -o app.pb.gz -- ./app\n"
	      "  sleepy report app.pb.gz\n\n"
	      "'sleepy COMMAND --help' lists a command's options; 'sleepy --version' gives the "
	      "version.\n",
	      out);
}

static int run(int argc, char **argv)
{
	bool is_option = argv[0][0] == '-';
	struct suggestion near = { .typed = argv[0] };
	suggestion_offer(&near, is_option ? "--help" : "help");
	suggestion_offer(&near, "--version");
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (strcmp(argv[0], commands[i].name) == 0)
			return commands[i].run(argc, argv);
		suggestion_offer(&near, commands[i].name);
	}
	struct stat file;
	bool is_file = !near.word && stat(argv[0], &file) == 0;
	if (is_file && S_ISREG(file.st_mode) && file.st_mode & S_IXUSR)
		return end_with_bad_usage(NULL, "to profile a program, run 'sleepy record -- %s%s'",
					  strchr(argv[0], '/') ? "" : "./", argv[0]);
	if (is_file)
		return end_with_bad_usage(NULL, "to read a profile, run 'sleepy report %s'",
					  argv[0]);
	struct error err;
	error_unknown(&err, is_option ? "option" : "command", &near);
	return end_with_bad_usage(NULL, "%s", err.message);
}

/* No socket or file may get a closed stream's number. What stands in for the stream can be neither
 * read nor written, and a command that we run finds it closed. */
static void reserve_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	reserve_closed_streams();
	if (argc < 2) {
		print_help(stderr);
		return STATUS_BAD_USAGE;
	}
	const char *word = argv[1];
	if (strcmp(word, "help") == 0 && argc > 2)
		return run(2, (char *[]){ argv[2], "--help", NULL });
	if (strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
		print_help(stdout);
	else if (strcmp(word, "--version") == 0)
		puts("sleepy " SLEEPY_VERSION);
	else
		return run(argc - 1, argv + 1);
	return end_after_output();
}
