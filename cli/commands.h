/* cli/commands.h: the commands of `sleepy`. Each takes its own name as argv[0], prints its own
 * errors and returns the exit status. */
#pragma once
#include "cli/doctor/doctor.h"
#include "cli/record/record.h"
#include "report/terminal/messages.h"

int command_cover(int argc, char **argv);
int command_report(int argc, char **argv);
int command_timeline(int argc, char **argv);
int command_waits(int argc, char **argv);
int command_tree(int argc, char **argv);
int command_calls(int argc, char **argv);
int command_stacks(int argc, char **argv);
int command_annotate(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_export(int argc, char **argv);
int command_view(int argc, char **argv);
int command_status(int argc, char **argv);
