#include "analysis/metric.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool no_such_metric(const struct profile *profile, const char *name, struct error *err)
{
	error_set(err, "no metric named '%s'; the choices are", name);
	for (size_t i = 0; i < profile->types.count; i++) {
		size_t used = strlen(err->message);
		snprintf(err->message + used, sizeof err->message - used, "%s %s", i ? "," : "",
			 profile->types.items[i].name);
	}
	return false;
}

static int64_t count_observations(const struct profile *profile, const struct metric *metric)
{
	size_t counts;
	if (profile_find_type(profile, "samples", &counts) &&
	    strcmp(profile->types.items[counts].unit, "count") == 0) {
		int64_t observations = 0;
		for (size_t i = 0; i < profile->samples.count; i++) {
			const int64_t *values = profile->samples.items[i].values;
			if (values[metric->type])
				observations += MAX(values[counts], 0);
		}
		return observations;
	}
	/* Time comes in whole periods. Other quantities, such as bytes, are scaled up unevenly. */
	bool has_period = profile->period > 0 && unit_nanoseconds(metric->unit) &&
			  metric->name == profile->period_type.name &&
			  metric->unit == profile->period_type.unit;
	return has_period ? MAX(metric->total, 0) / profile->period : -1;
}

bool metric_select(const struct profile *profile, const char *name, struct metric *out,
		   struct error *err)
{
	size_t type = profile->default_type;
	if (name && !profile_find_type(profile, name, &type))
		return no_such_metric(profile, name, err);
	*out = (struct metric){ .name = profile->types.items[type].name,
				.unit = profile->types.items[type].unit,
				.type = type };
	for (size_t i = 0; i < profile->samples.count; i++)
		out->total += profile->samples.items[i].values[type];
	out->observations = count_observations(profile, out);
	return true;
}

double metric_percent(const struct metric *metric, int64_t value)
{
	return metric->total ? 100 * ((double)value / (double)metric->total) : 0;
}

/* Wilson's interval. The usual formula would claim certainty for a share of 0 or 100%. */
double metric_margin_percent(const struct metric *metric, int64_t value)
{
	const double z = 1.959964, n = (double)metric->observations;
	double share = metric_percent(metric, value) / 100;
	if (n <= 0 || share < 0 || share > 1)
		return NAN;
	return 100 * z * sqrt(n * share * (1 - share) + z * z / 4) / (n + z * z);
}
