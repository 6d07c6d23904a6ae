#include "analysis/select/metric.h"

#include "common/cleanup.h"
#include "formats/profile/heap.h"
#include "formats/profile/labels.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const double Z_95 = 1.959964;

static bool no_such_metric(const struct profile *profile, const char *name, struct error *err)
{
	error_set(err, "no metric named '%s'; the choices are", name);
	for (size_t i = 0; i < profile->types.count; i++) {
		size_t used = strlen(err->message);
		snprintf(err->message + used, sizeof err->message - used, "%s %s", i ? "," : "",
			 profile->types.items[i].name);
	}
	size_t used = strlen(err->message), unused;
	if (profile->timeline && profile_find_type(profile, "wall", &unused))
		snprintf(err->message + used, sizeof err->message - used,
			 ", " METRIC_ELAPSED ", " METRIC_WORK);
	return false;
}

bool metric_holds_waits(const char *name)
{
	return strcmp(name, "wall") == 0 || strcmp(name, METRIC_ELAPSED) == 0 ||
	       strcmp(name, METRIC_WORK) == 0;
}

static void find_counts(const struct profile *profile, struct metric *metric)
{
	metric->has_calls = profile_find_calls(profile, &metric->calls_type);
	metric->is_heap = profile_find_heap(profile, &metric->first_heap_type) &&
			  metric->type - metric->first_heap_type < HEAP_TYPES;
	if (metric->has_calls || metric->is_heap)
		return;
	metric->has_counts = profile_find_type(profile, "samples", &metric->counts_type) &&
			     strcmp(profile->types.items[metric->counts_type].unit, "count") == 0;
	/* Time comes in whole periods. Other quantities, such as bytes, are scaled up unevenly. */
	if (profile->period > 0 && unit_nanoseconds(metric->unit) &&
	    metric->name == profile->period_type.name && metric->unit == profile->period_type.unit)
		metric->period = profile->period;
}

static void find_companion(const struct profile *profile, struct metric *metric)
{
	bool is_wall = metric_holds_waits(metric->name);
	const char *other = is_wall ? "cpu" : "wall";
	if ((is_wall || strcmp(metric->name, "cpu") == 0) &&
	    profile_find_type(profile, other, &metric->companion_type) &&
	    profile->types.items[metric->companion_type].unit == metric->unit)
		metric->companion = other;
}

int64_t metric_runnable(const struct metric *metric, const struct sample *sample)
{
	return metric->runnable && sample_activity(sample) == ACTIVITY_RUNNABLE
		       ? sample->values[metric->type]
		       : 0;
}

/* Nothing shows the stack of a thread that waits for a CPU. After a preemption the time is shared
 * out among the stacks that were seen running, so each of those observations stands for more wall
 * time than it holds. After a sleep it goes to the sleep that was seen last. */
static void find_waits_for_cpu(const struct profile *profile, struct metric *metric)
{
	if (!metric->has_counts || !metric->companion || !metric_holds_waits(metric->name))
		return;
	AUTO_FREE bool *sleeps_at = xcalloc(profile->locations.count, sizeof *sleeps_at);
	double running = 0;
	ARRAY_FOREACH(sample, profile->samples) {
		if (sample->values[metric->counts_type] <= 0)
			continue;
		if (sample->values[metric->companion_type])
			running += (double)sample->values[metric->type];
		else if (sample->depth)
			sleeps_at[sample->stack[0]] = true;
	}
	ARRAY_FOREACH(sample, profile->samples) {
		if (sample->values[metric->counts_type] > 0 ||
		    sample_activity(sample) != ACTIVITY_RUNNABLE)
			continue;
		metric->runnable += sample->values[metric->type];
		if (sample->depth && sleeps_at[sample->stack[0]])
			metric->woken += (double)sample->values[metric->type];
	}
	if (running > 0)
		metric->running_stretch = 1 + ((double)metric->runnable - metric->woken) / running;
}

/* The mean of a heap sample's blocks. */
static double block_size(const struct metric *metric, const struct sample *sample)
{
	const int64_t *heap = sample->values + metric->first_heap_type;
	return fmax(
		((double)heap[HEAP_ALLOC_SPACE] + (double)heap[HEAP_INUSE_SPACE]) /
			fmax((double)heap[HEAP_ALLOC_OBJECTS] + (double)heap[HEAP_INUSE_OBJECTS],
			     1),
		1);
}

/* How many of the metric's units a byte is. */
static double units_per_byte(const struct metric *metric, const struct sample *sample)
{
	return strcmp(metric->unit, "bytes") == 0 ? 1 : 1 / block_size(metric, sample);
}

static double grain_of(const struct sample *sample)
{
	return fmax((double)sample_number(sample, LABEL_GRAIN), 0);
}

/* Each stood for its own bytes and a grain. */
static int64_t count_heap_observations(const struct profile *profile, const struct metric *metric)
{
	double count = 0;
	ARRAY_FOREACH(sample, profile->samples)
		if (sample->values[metric->type] > 0)
			count += fmax((double)sample->values[metric->type] /
					      units_per_byte(metric, sample) /
					      (block_size(metric, sample) + grain_of(sample)),
				      1);
	return (int64_t)fmin(count, INT32_MAX);
}

double metric_squares(const struct metric *metric, const struct sample *sample)
{
	double value = (double)sample->values[metric->type];
	if (metric->is_heap)
		return value != 0 ? fabs(value) * grain_of(sample) * units_per_byte(metric, sample)
				  : 0;
	if (!metric->has_counts)
		return fabs(value) * (double)metric->period * metric->thinning;
	int64_t count = sample->values[metric->counts_type];
	if (metric->running_stretch && sample->values[metric->companion_type])
		value *= metric->running_stretch;
	return count > 0 ? value * value / (double)count * metric->thinning : 0;
}

static void add_up(const struct profile *profile, struct metric *metric)
{
	ARRAY_FOREACH(sample, profile->samples) {
		metric->total += sample->values[metric->type];
		metric->squares += metric_squares(metric, sample);
		metric->calls_total += metric_calls(metric, sample);
		if (metric->companion)
			metric->companion_total += sample->values[metric->companion_type];
		if (metric->has_counts && sample->values[metric->type])
			metric->observations += MAX(sample->values[metric->counts_type], 0);
	}
	if (metric->is_heap)
		metric->observations = count_heap_observations(profile, metric);
	else if (!metric->has_counts)
		metric->observations = metric->period ? MAX(metric->total, 0) / metric->period : -1;
}

bool metric_select(const struct profile *profile, const char *name, struct metric *out,
		   struct error *err)
{
	size_t type = profile->default_type;
	if (name && !profile_find_type(profile, name, &type))
		return no_such_metric(profile, name, err);
	*out = (struct metric){ .name = profile->types.items[type].name,
				.unit = profile->types.items[type].unit,
				.type = type,
				.thinning = MAX(profile->thinning, 1) };
	find_counts(profile, out);
	find_companion(profile, out);
	find_waits_for_cpu(profile, out);
	add_up(profile, out);
	return true;
}

double metric_per_call(const struct metric *metric, int64_t value, int64_t calls)
{
	return calls > 0 && !metric_is_calls(metric) ? (double)value / (double)calls : NAN;
}

double metric_percent(const struct metric *metric, int64_t value)
{
	return metric->total ? 100 * ((double)value / (double)metric->total) : 0;
}

/* Short sleeps are seldom seen, so the waits that follow them go to other lines. More samples do
 * not mend that. Half of all such waits may be misplaced; less for the shares next to 0 and 1. */
static double misplaced_share(const struct metric *metric, double share)
{
	return metric->woken / (double)metric->total * fmin(0.5, 2 * sqrt(share * (1 - share)));
}

/* Wilson's interval, with the variance of a weighted share; with equal weights it is the
 * textbook's. The usual formula would claim certainty for a share of 0 or 100%. */
double metric_row_margin(const struct metric *metric, int64_t value, double squares)
{
	const double z = Z_95, total = (double)metric->total;
	double share = metric_percent(metric, value) / 100;
	if (metric->observations <= 0 || total <= 0 || share < 0 || share > 1)
		return NAN;
	double others = fmax(metric->squares - squares, 0), weight = metric->squares / total;
	double variance = squares * (1 - share) * (1 - share) + others * share * share;
	double chance = z * sqrt(variance + z * z * weight * weight / 4) / (total + z * z * weight);
	return 100 * hypot(chance, misplaced_share(metric, share));
}

double metric_total_margin(const struct metric *metric)
{
	return metric->total > 0 ? Z_95 * sqrt(metric->squares) / (double)metric->total : 0;
}
