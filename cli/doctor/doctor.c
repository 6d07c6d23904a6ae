#include "cli/doctor/doctor.h"

#include "cli/record/program.h"
#include "common/cleanup.h"
#include "common/suggest.h"
#include "common/text.h"
#include "report/terminal/messages.h"

#include <errno.h>
#include <stdio.h>

static const char help[] =
	"Usage: sleepy doctor [PROGRAM]\n"
	"\n"
	"Tells what works on this machine. For PROGRAM, and each library that it would\n"
	"load, it also tells whether there are symbols, lines and unwind tables, and how\n"
	"to get those that are missing. PROGRAM is read, never run.\n"
	"\n"
	"  -h, --help  show this help\n"
	"\n"
	"Example:\n"
	"  sleepy doctor ./app\n";

/* A bare name that is not on PATH may be a file here. */
static char *locate(const char *name, struct error *err)
{
	AUTO_FREE char *path = program_find(name) ?: xasprintf("./%s", name);
	if (access(path, F_OK) == 0)
		return TAKE(path);
	error_from_errno(err, errno, "cannot find %s", name);
	return NULL;
}

int command_doctor(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	struct error err;
	int option = getopt_long(argc, argv, ":h", options, NULL);
	if (option == 'h') {
		fputs(help, stdout);
		return end_after_output();
	}
	if (option != -1) {
		error_bad_option(&err, option, argv, options);
		return end_with_bad_usage("doctor", "%s", err.message);
	}
	char **operands = argv + optind;
	if (operands[0] && operands[1])
		return end_with_bad_usage("doctor", "name one program, without its arguments");

	AUTO_FREE char *path = NULL;
	if (operands[0] && !(path = locate(operands[0], &err)))
		return end_with_error(&err);
	doctor_examine_machine();
	if (path && !doctor_examine_program(path, &err)) {
		fflush(stdout);
		return end_with_error(&err);
	}
	return end_after_output();
}
