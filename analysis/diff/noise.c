#include "analysis/diff/noise.h"

#include <math.h>

/* The chance that a comparison of equal programs marks any row at all. It is shared out among the
 * rows (Bonferroni), which holds however they depend on each other. */
static const double false_alarms = 0.05;

void measure_add(struct measure *measure, const struct sample *sample, double value,
		 double variance)
{
	if (measure->last_counted == sample)
		return;
	measure->last_counted = sample;
	measure->in_this_run += value;
	measure->variance += variance;
}

void measure_end_run(struct measure *measure)
{
	measure->sum += measure->in_this_run;
	measure->squares += measure->in_this_run * measure->in_this_run;
	measure->in_this_run = 0;
	measure->last_counted = NULL;
}

/* Time that was read from a clock has no count, but where it is booked is as uncertain as the
 * samples are. */
double sampling_variance(const struct metric *metric, const struct sample *sample)
{
	double value = fabs((double)sample->values[metric->type]);
	if (metric_is_calls(metric))
		return 0;
	double squares = metric_squares(metric, sample);
	if (metric->is_heap)
		return squares;
	if (squares > 0 || metric->observations <= 0)
		return squares > 0 ? squares : value * value;
	return value * fmin(value, fabs((double)metric->total) / (double)metric->observations);
}

/* The chance that |t| is larger, from the finite series for whole degrees of freedom. 0 of them
 * stands for the normal distribution. */
static double chance_beyond(double t, size_t degrees)
{
	if (!degrees)
		return erfc(t / M_SQRT2);
	double angle = atan(t / sqrt((double)degrees)), cosine = cos(angle);
	bool is_odd = degrees % 2;
	double sum = 0, term = is_odd ? cosine : 1;
	for (size_t power = is_odd; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
	}
	return 1 - (is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum);
}

double student_limit(double chance, size_t degrees_of_freedom)
{
	double low = 0, high = 1e9;
	while (high - low > 1e-6 * high) {
		double middle = (low + high) / 2;
		*(chance_beyond(middle, degrees_of_freedom) > chance ? &low : &high) = middle;
	}
	return high;
}

static bool knows_sampling(struct diff_side side)
{
	for (size_t i = 0; i < side.run_count; i++)
		if (side.runs[i].metric.observations < 0 && !metric_is_calls(&side.runs[i].metric))
			return false;
	return true;
}

static double weight_in(const struct measure *measure, double otherwise)
{
	return measure->sum != 0 ? measure->variance / fabs(measure->sum) : otherwise;
}

struct noise noise_of(struct diff_side old, const struct measure *old_whole, struct diff_side new,
		      const struct measure *new_whole, size_t rows)
{
	return (struct noise){
		.old = { old.run_count, weight_in(old_whole, weight_in(new_whole, 1)) },
		.new = { new.run_count, weight_in(new_whole, weight_in(old_whole, 1)) },
		.knows_sampling = knows_sampling(old) && knows_sampling(new),
		.is_exact =
			metric_is_calls(&old.runs->metric) && metric_is_calls(&new.runs->metric),
		.sampling_limit = student_limit(false_alarms / (double)MAX(rows, 1), 0),
	};
}

static double sampling_margin(const struct noise *noise, const struct measure *old,
			      const struct measure *new)
{
	if (!noise->knows_sampling || noise->is_exact)
		return 0;
	/* What one observation adds to each side's mean. */
	double old_step = weight_in(old, noise->old.weight) / noise->old.runs;
	double new_step = weight_in(new, noise->new.weight) / noise->new.runs;
	double old_mean = fabs(old->sum) / noise->old.runs,
	       new_mean = fabs(new->sum) / noise->new.runs;
	/* A coarse side that saw nothing has no variance of its own, yet proves little. If nothing
	 * changed, both sides vary around one mean, which the finer side knows better. */
	double as_seen = old_mean * old_step + new_mean * new_step;
	double if_equal = old_mean * new_step + new_mean * old_step;
	return noise->sampling_limit * sqrt(fmax(as_seen, if_equal)) + fmax(old_step, new_step) / 2;
}

bool noise_can_tell(const struct noise *noise, const struct measure *old, const struct measure *new)
{
	return fabs(old->sum) / noise->old.runs + fabs(new->sum) / noise->new.runs >
	       sampling_margin(noise, old, new);
}

void noise_allow_for_runs(struct noise *noise, size_t rows)
{
	size_t degrees = (size_t)(noise->old.runs + noise->new.runs) - 2;
	if (degrees)
		noise->run_limit = student_limit(false_alarms / (double)MAX(rows, 1), degrees);
}

static double scatter(const struct measure *measure, double runs)
{
	return fmax(measure->squares - measure->sum * measure->sum / runs, 0);
}

/* Student's test, on a variance that both sides share, so one of them may have a single run. */
static double run_margin(const struct noise *noise, const struct measure *old,
			 const struct measure *new)
{
	double old_runs = noise->old.runs, new_runs = noise->new.runs;
	double variance =
		(scatter(old, old_runs) + scatter(new, new_runs)) / (old_runs + new_runs - 2);
	return noise->run_limit * sqrt(variance * (1 / old_runs + 1 / new_runs));
}

double noise_margin(const struct noise *noise, const struct measure *old, const struct measure *new)
{
	/* A few runs can agree by luck, so sampling noise stays the floor. */
	if (noise->run_limit > 0)
		return fmax(sampling_margin(noise, old, new), run_margin(noise, old, new));
	return noise->knows_sampling ? sampling_margin(noise, old, new) : NAN;
}
