#include "report/terminal/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Three digits, in the largest of the units that leaves at least 1. */
static struct quantity scaled(double value, double step, const char *const *units, size_t count)
{
	size_t unit = 0;
	for (; unit + 1 < count && round(fabs(value)) >= step; unit++)
		value /= step;
	int decimals = unit == 0 ? 0 : (fabs(value) < 99.95) + (fabs(value) < 9.995);
	struct quantity quantity;
	snprintf(quantity.text, sizeof quantity.text, "%.*f %s", decimals, value, units[unit]);
	return quantity;
}

static struct quantity with_separators(int64_t value)
{
	char digits[sizeof "-9223372036854775808"];
	int length = snprintf(digits, sizeof digits, "%" PRId64, value);
	struct quantity quantity = { "" };
	char *end = quantity.text;
	for (int i = 0; i < length; i++) {
		if (i > (value < 0) && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return quantity;
}

static const char *const times[] = { "ns", "us", "ms", "s" };

struct quantity quantity_of(int64_t value, const char *unit)
{
	static const char *const sizes[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	int64_t unit_ns = unit_nanoseconds(unit);
	if (unit_ns)
		return scaled((double)value * (double)unit_ns, 1000, times, COUNT_OF(times));
	if (strcmp(unit, "bytes") == 0)
		return scaled((double)value, 1024, sizes, COUNT_OF(sizes));
	return with_separators(value);
}

struct quantity quantity_percent(double percent)
{
	if (isnan(percent))
		return (struct quantity){ "-" };
	if (percent > 0 && percent < 0.05)
		return (struct quantity){ "<0.1%" };
	if (percent > 99.9 && percent < 100)
		percent = 99.9;
	struct quantity quantity;
	snprintf(quantity.text, sizeof quantity.text, "%.1f%%", percent);
	return quantity;
}

struct quantity quantity_per_call(const struct metric *metric, int64_t value, int64_t calls)
{
	double each = metric_per_call(metric, value, calls);
	int64_t unit_ns = unit_nanoseconds(metric->unit);
	if (isnan(each))
		return (struct quantity){ "-" };
	if (!unit_ns)
		return quantity_of(value / calls, metric->unit);
	each *= (double)unit_ns;
	return each >= 0 && each < 0.5 ? (struct quantity){ "<1 ns" }
				       : scaled(each, 1000, times, COUNT_OF(times));
}

char *describe_calls(const struct metric *metric, int64_t value, int64_t calls)
{
	struct quantity count = quantity_of(calls, "count");
	if (calls == 1 || metric_is_calls(metric))
		return xasprintf("%s call%s", count.text, calls == 1 ? "" : "s");
	return xasprintf("%s calls, %s each", count.text,
			 quantity_per_call(metric, value, calls).text);
}
