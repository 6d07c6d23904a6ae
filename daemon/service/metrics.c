#include "daemon/service/metrics.h"

#include "common/os/faults.h"

const struct figure_name counter_names[COUNTER_COUNT] = {
	[COUNTER_CONNECTIONS] = { "connections", "program starts and reconnections" },
	[COUNTER_SAMPLES] = { "samples", "samples taken" },
	[COUNTER_LOST_SAMPLES] = { "lost_samples", "samples lost to a full ring" },
	[COUNTER_BEHIND] = { "behind_milliseconds",
			     "milliseconds of threads' time missed by falling behind" },
	[COUNTER_REFUSED_CLIENTS] = { "refused_clients", "connections refused" },
	[COUNTER_STALLED_CLIENTS] = { "stalled_clients", "connections that said nothing" },
	[COUNTER_BAD_RECORDS] = { "bad_records", "damaged or unfinished records" },
	[COUNTER_DESCRIPTOR_SHORTAGES] = { "descriptor_shortages",
					   "times that descriptors ran short" },
	[COUNTER_WORKER_FAILURES] = { "worker_failures", "workers that failed" },
	[COUNTER_WINDOWS_WRITTEN] = { "windows_written", "windows written" },
	[COUNTER_WRITE_FAILURES] = { "write_failures", "writes that failed" },
	[COUNTER_WINDOWS_LOST] = { "windows_lost", "windows lost" },
	[COUNTER_WINDOWS_DELETED] = { "windows_deleted", "windows deleted for age or size" },
	[COUNTER_WINDOWS_PUSHED] = { "windows_pushed", "windows pushed" },
	[COUNTER_PUSH_FAILURES] = { "push_failures", "pushes that failed" },
	[COUNTER_PUSHES_ABANDONED] = { "pushes_abandoned", "pushes given up" },
};

const struct figure_name gauge_names[GAUGE_COUNT] = {
	[GAUGE_STORED_FILES] = { "stored_windows", "windows in the store" },
	[GAUGE_STORED_BYTES] = { "stored_bytes", "bytes in the store" },
	[GAUGE_UNWRITTEN] = { "unwritten_windows", "windows waiting to be written" },
	[GAUGE_UNSENT] = { "unsent_windows", "windows waiting to be pushed" },
	[GAUGE_SILENT_WORKERS] = { "silent_workers",
				   "workers that did not say which programs they have" },
};

static int64_t counters[COUNTER_COUNT], gauges[GAUGE_COUNT];

void metrics_count(enum counter counter, int64_t amount)
{
	if (amount > 0)
		counters[counter] = counters[counter] > INT64_MAX - amount
					    ? INT64_MAX
					    : counters[counter] + amount;
}

static void take_faults(void)
{
	static const enum counter counter_of[FAULT_COUNT] = {
		[FAULT_REFUSED_CLIENT] = COUNTER_REFUSED_CLIENTS,
		[FAULT_STALLED_CLIENT] = COUNTER_STALLED_CLIENTS,
		[FAULT_BAD_RECORD] = COUNTER_BAD_RECORDS,
		[FAULT_NO_DESCRIPTORS] = COUNTER_DESCRIPTOR_SHORTAGES,
	};
	for (enum fault kind = 0; kind < FAULT_COUNT; kind++)
		metrics_count(counter_of[kind], faults_take(kind));
}

void metrics_set(enum gauge gauge, int64_t value)
{
	gauges[gauge] = value;
}

int64_t metrics_counter(enum counter counter)
{
	take_faults();
	return counters[counter];
}

int64_t metrics_gauge(enum gauge gauge)
{
	return gauges[gauge];
}
