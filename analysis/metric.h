/* analysis/metric.h: what a view adds up, and how certain its shares are. */
#pragma once
#include "formats/profile.h"

struct metric {
	const char *name, *unit; /* Borrowed from the profile. */
	size_t type;
	int64_t total;
	/* The samples taken that have some of this metric; -1 if the profile does not say. */
	int64_t observations;
};

/* A NULL name selects the profile's default. The error lists the names that there are. */
MUST_CHECK bool metric_select(const struct profile *profile, const char *name, struct metric *out,
			      struct error *err);

/* 0 if the total is. */
double metric_percent(const struct metric *metric, int64_t value);
/* Half the width of that percentage's 95% interval; NAN without observations. */
double metric_margin_percent(const struct metric *metric, int64_t value);
