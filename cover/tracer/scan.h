/* cover/tracer/scan.h: finds out what a process has loaded. */
#pragma once
#include "cover/tracer/space.h"

/* Adds the binaries that are new, and forgets those that are gone. Thread `tid` is stopped. */
void scan_space(struct space *space, struct shelf *shelf, pid_t tid, bool is_command);
