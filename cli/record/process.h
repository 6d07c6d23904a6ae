/* cli/record/process.h: `sleepy record --pid`. */
#pragma once
#include "cli/record/options.h"

int record_process(struct record_request *request); /* Returns the exit status. */
