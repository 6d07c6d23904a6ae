/* cli/doctor/finding.h: the rows that `sleepy doctor` prints. */
#pragma once
#include "common/error.h"

enum verdict { VERDICT_OK, VERDICT_NOTE, VERDICT_PROBLEM };

/* One row of findings. The text is made safe for a terminal, and wrapped. */
PRINTF_LIKE(3)
void print_finding(enum verdict verdict, const char *subject, const char *format, ...);
