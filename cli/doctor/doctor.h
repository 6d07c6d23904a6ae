/* cli/doctor/doctor.h: the two halves of `sleepy doctor`, which print to standard output. */
#pragma once
#include "common/error.h"

enum verdict { VERDICT_OK, VERDICT_NOTE, VERDICT_PROBLEM };

/* One row of findings. The text is made safe for a terminal, and wrapped. */
PRINTF_LIKE(3)
void print_finding(enum verdict verdict, const char *subject, const char *format, ...);

void doctor_examine_machine(void);
/* `path` is that of a program or a script. Fails if it cannot be read. */
MUST_CHECK bool doctor_examine_program(const char *path, struct error *err);
