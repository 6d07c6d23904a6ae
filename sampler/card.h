/* sampler/card.h: this process's card (common/card.h). Each part of the sampler keeps its own
 * fields up to date. */
#pragma once
#include "common/card.h"

extern volatile struct card card;
