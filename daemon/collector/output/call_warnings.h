/* daemon/collector/output/call_warnings.h: what to tell someone whose calls were not counted. */
#pragma once
#include "daemon/collector/aggregate/recording.h"

/* Why a recording lacks what its exact mode should give; NULL if it does not. */
const char *calls_explain_lack(const struct recording *recording);
