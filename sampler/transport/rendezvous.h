/* sampler/transport/rendezvous.h: this process's rendezvous (common/protocol/rendezvous.h). Each
 * part of the sampler keeps its own fields up to date. */
#pragma once
#include "common/protocol/rendezvous.h"

extern volatile struct rendezvous rendezvous;
