/* cli/record/output.h: the checks of `-o` that only a command line allows. */
#pragma once
#include "common/protocol/output.h"

/* Refuses a terminal, and a file that is among the words of the command, which may be NULL, unless
 * that is an earlier profile. */
MUST_CHECK bool output_check_for_profile(const struct output *output, char *const *command,
					 struct error *err);

/* Whether that path, which may be "-", leads where standard output does, and not just to a device.
 * The command's own output must then go elsewhere. */
bool output_takes_standard_output(const char *path);
