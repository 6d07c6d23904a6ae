/* daemon/service/worker/idle_adopt.h: a worker makes a client of a program that sleeps
 * (daemon/service/supervisor/idle_scan.h). It gets a ring that holds what the sampler would have
 * said, and no more comes. */
#pragma once
#include <stdint.h>

/* Does nothing if the program has connected meanwhile, or cannot be read. */
void adopt(int pid, uint64_t rendezvous_address);
