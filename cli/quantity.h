/* cli/quantity.h: numbers as people read them. */
#pragma once
#include <stdint.h>

struct quantity {
	char text[32];
};

/* Such as "1.25 s", "340 KiB" or "12,000". Units other than times and bytes are not spelled. */
struct quantity quantity_of(int64_t value, const char *unit);
/* One decimal, but never rounded to 0 or 100 from anything else. NAN gives "-". */
struct quantity quantity_percent(double percent);
