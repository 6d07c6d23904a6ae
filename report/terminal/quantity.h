/* report/terminal/quantity.h: numbers as people read them. */
#pragma once
#include "analysis/select/metric.h"

struct quantity {
	char text[32];
};

/* Such as "1.25 s", "340 KiB" or "12,000". Units other than times and bytes are not spelled. */
struct quantity quantity_of(int64_t value, const char *unit);
/* One decimal, but never rounded to 0 or 100 from anything else. NAN gives "-". */
struct quantity quantity_percent(double percent);
/* "-" where that is not known. */
struct quantity quantity_per_call(const struct metric *metric, int64_t value, int64_t calls);
/* Such as "5,000 calls, 1.20 us each". The caller frees it. */
NEVER_NULL char *describe_calls(const struct metric *metric, int64_t value, int64_t calls);
