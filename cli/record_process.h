/* cli/record_process.h: `sleepy record --pid`. */
#pragma once
#include "cli/record_options.h"

int record_process(struct record_request *request); /* Returns the exit status. */
