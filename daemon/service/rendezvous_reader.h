/* daemon/service/rendezvous_reader.h: finds and reads another process's rendezvous
 * (common/protocol/rendezvous.h). */
#pragma once
#include "common/protocol/rendezvous.h"

#include <stdbool.h>

uint64_t rendezvous_find(int pid); /* Its address; 0 if there is none, or the process is hidden. */

/* `memory` is its /proc/PID/mem. False unless it wants a service and no living one reads its ring.
 */
bool rendezvous_read_unserved(int memory, uint64_t address, struct rendezvous *rendezvous);
