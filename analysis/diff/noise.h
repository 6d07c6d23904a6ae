/* analysis/diff/noise.h: how far two measurements of the same thing can differ by chance. */
#pragma once
#include "analysis/diff/diff.h"

/* What one side measured for one row. Starts zeroed. */
struct measure {
	double sum, self; /* Over all runs. */
	double variance;  /* Of `sum`, from sampling alone. */
	double squares;	  /* Of each run's own sum. */
	double in_this_run;
	double entered, made; /* Over all runs, as in struct call_count. */
	const struct sample *last_counted;
};

/* A sample that is added again, as in a recursion, counts once. Each run must be ended. */
void measure_add(struct measure *measure, const struct sample *sample, double value,
		 double variance);
void measure_end_run(struct measure *measure);

/* What a sample adds to the variance of a sum. */
double sampling_variance(const struct metric *metric, const struct sample *sample);

/* What the rows of one comparison share. */
struct noise {
	struct noise_side {
		double runs;
		double weight; /* Of a typical observation, for the rows that have none. */
	} old, new;
	bool knows_sampling;
	bool is_exact;			  /* Counts of calls, which have no noise within a run. */
	double sampling_limit, run_limit; /* In standard errors. */
};

struct noise noise_of(struct diff_side old, const struct measure *old_whole, struct diff_side new,
		      const struct measure *new_whole, size_t rows);
/* Whether the row has enough samples for any change in it to count. */
bool noise_can_tell(const struct noise *noise, const struct measure *old,
		    const struct measure *new);
/* `rows` is the number for which that holds. Call this before noise_margin(). */
void noise_allow_for_runs(struct noise *noise, size_t rows);
/* The largest difference between the means that chance explains; NAN if that is unknown. */
double noise_margin(const struct noise *noise, const struct measure *old,
		    const struct measure *new);

/* The value that Student's t exceeds, in either direction, with this chance. */
double student_limit(double chance, size_t degrees_of_freedom);
