/* cli/commands.h: the commands of `sleepy`. Each takes its own name as argv[0], prints its own
 * errors and returns the exit status. */
#pragma once
#include "common/error.h"

#include <stdio.h>

enum { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_BAD_USAGE = 2, STATUS_ABOVE_LIMIT = 3 };

int command_record(int argc, char **argv);
int command_cover(int argc, char **argv);
int command_report(int argc, char **argv);
int command_tree(int argc, char **argv);
int command_calls(int argc, char **argv);
int command_stacks(int argc, char **argv);
int command_annotate(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_export(int argc, char **argv);
int command_view(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_status(int argc, char **argv);

/* Prints the top of the default report of the profile at `path`. */
MUST_CHECK bool report_summary(const char *path, FILE *out, struct error *err);
