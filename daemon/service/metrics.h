/* daemon/service/metrics.h: what the service has done since it started, for `sleepy status` and
 * /metrics. */
#pragma once
#include <stdint.h>

enum counter {
	COUNTER_CONNECTIONS,
	COUNTER_SAMPLES,
	COUNTER_LOST_SAMPLES,
	COUNTER_BEHIND,
	COUNTER_REFUSED_CLIENTS,
	COUNTER_STALLED_CLIENTS,
	COUNTER_BAD_RECORDS,
	COUNTER_DESCRIPTOR_SHORTAGES,
	COUNTER_WORKER_FAILURES,
	COUNTER_WINDOWS_WRITTEN,
	COUNTER_WRITE_FAILURES,
	COUNTER_WINDOWS_LOST,
	COUNTER_WINDOWS_DELETED,
	COUNTER_WINDOWS_PUSHED,
	COUNTER_PUSH_FAILURES,
	COUNTER_PUSHES_ABANDONED,
	COUNTER_COUNT
};

enum gauge {
	GAUGE_STORED_FILES,
	GAUGE_STORED_BYTES,
	GAUGE_UNWRITTEN,
	GAUGE_UNSENT,
	GAUGE_SILENT_WORKERS,
	GAUGE_COUNT
};

struct figure_name {
	const char *key;     /* In snake case, fit for JSON and Prometheus. */
	const char *meaning; /* A phrase in lower case. */
};

extern const struct figure_name counter_names[COUNTER_COUNT], gauge_names[GAUGE_COUNT];

void metrics_count(enum counter counter, int64_t amount);
void metrics_set(enum gauge gauge, int64_t value);
int64_t metrics_counter(enum counter counter);
int64_t metrics_gauge(enum gauge gauge);
