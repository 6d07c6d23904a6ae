/* cli/doctor/doctor.h: `sleepy doctor` and its two halves, which print to standard output. */
#pragma once
#include "common/error.h"

int command_doctor(int argc, char **argv);

void doctor_examine_machine(void);
/* `path` is that of a program or a script. Fails if it cannot be read. */
MUST_CHECK bool doctor_examine_program(const char *path, struct error *err);
