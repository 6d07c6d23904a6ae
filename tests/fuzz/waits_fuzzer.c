/* Threads that wait for each other in any way at all, and all that is derived from that. */
#include "analysis/waits/derive.h"
#include "analysis/waits/table.h"
#include "formats/profile/tracks.h"
#include "formats/profile/wait_labels.h"
#include "tests/fuzz/fuzz.h"

enum { THREADS = 6, STACKS = 4, LOCKS = 3, LONGEST_UNIT_BITS = 46 };

static struct profile *start_profile(void)
{
	static const char *const names[STACKS + 1] = { "main", "a", "b", "Mutex::lock", "spin" };
	struct profile *profile = profile_create();
	profile_add_type(profile, "samples", "count");
	profile_add_type(profile, "cpu", "nanoseconds");
	profile_add_type(profile, "wall", "nanoseconds");
	profile->default_type = 2;
	uint32_t team = profile_add_mapping(profile, &(struct mapping){ .path = "libgomp.so.1" });
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		uint32_t function =
			profile_add_function(profile, &(struct function){ .name = names[i] });
		profile_add_location(profile,
				     &(struct location){ 0, i == STACKS ? team : PROFILE_NO_MAPPING,
							 function, 1 });
	}
	return profile;
}

/* The first four threads share a process. */
static int64_t pid_of(int64_t tid)
{
	return tid <= 4 ? 1 : tid;
}

static void add_slice(struct profile *profile, struct bytes *input, int64_t *clocks,
		      int64_t unit_ns)
{
	static const char *const locks[LOCKS] = { "", "x", "y" };
	int64_t tid = 1 + (int64_t)take_number(input, 1) % THREADS;
	enum wait_kind kind = take_number(input, 1) % WAIT_KINDS;
	uint32_t stack[] = { 1 + take_number(input, 1) % STACKS, 0 };
	uint64_t lock = take_number(input, 1), waker = take_number(input, 1);
	struct label labels[] = {
		{ .key = "pid", .number = pid_of(tid) },
		{ .key = "tid", .number = tid },
		{ .key = "state",
		  .text = kind	      ? "futex"
			  : lock & 64 ? "runnable"
				      : "running" },
		{ .key = LABEL_WAIT_KIND, .text = wait_kind_name(kind) },
		{ .key = LABEL_WAIT_OBJECT, .text = locks[(stack[0] + lock / 8) % LOCKS] },
		{ .key = LABEL_HOLDING, .text = locks[lock % LOCKS] },
		{ .key = LABEL_WAIT_FOR, .text = lock & 128 ? "work" : "" },
	};
	struct slice slice = { .flags = take_number(input, 1) & SLICE_STORED_FLAGS,
			       .waker = (waker & 7) | (waker & 128 ? WAKER_PROCESS : 0) };
	slice.when.start_ns = clocks[tid] + (int64_t)take_number(input, 1) * unit_ns;
	int64_t length_ns = (1 + (int64_t)take_number(input, 1)) * unit_ns;
	slice.when.end_ns = clocks[tid] = slice.when.start_ns + length_ns;
	int64_t values[] = { 1, kind ? 0 : length_ns, length_ns };
	slice.sample =
		profile_add_sample(profile, &(struct sample){ stack, labels, values,
							      COUNT_OF(stack), COUNT_OF(labels) });
	timeline_add_slice(profile->timeline, slice);
}

static struct profile *make_profile(struct bytes input)
{
	enum { MOST_SLICES = 100 };
	struct profile *profile = start_profile();
	int64_t unit_ns = MILLISECOND_NS >> 2 << take_number(&input, 1) % (LONGEST_UNIT_BITS - 20),
		clocks[THREADS + 1] = { 0 }, end_ns = 1;
	profile->timeline = timeline_create((struct interval){ 0, INT64_MAX / 2 },
					    MIN(4 * unit_ns, TIMELINE_LONGEST_PERIOD_NS));
	profile->timeline->step_ns = (int64_t)take_number(&input, 1) * unit_ns;
	for (int i = 0; i < MOST_SLICES && input.size; i++)
		add_slice(profile, &input, clocks, unit_ns);
	for (int64_t tid = 1; tid <= THREADS; tid++)
		end_ns = MAX(end_ns, clocks[tid]);
	profile->timeline->whole.end_ns = end_ns;
	for (int64_t pid = 5; pid <= THREADS; pid++)
		profile_add_lifetime(profile,
				     (struct lifetime){ pid, "", "", { 0, clocks[pid] }, 1 });
	profile_tidy_timeline(profile);
	return profile;
}

static int64_t total_of(const struct profile *profile)
{
	int64_t total = 0;
	ARRAY_FOREACH(sample, profile->samples)
		total += sample->values[profile->default_type];
	return total;
}

void fuzz(struct bytes input)
{
	AUTO(profile_release) struct profile *profile = make_profile(input);
	struct profile *derived[DERIVATIONS] = { 0 };
	derive_profiles(profile, (1u << DERIVATIONS) - 1, derived);
	for (int i = 0; i < DERIVATIONS; i++) {
		REQUIRE(derived[i]);
		check_profile(derived[i]);
	}
	/* One moment is on the path once, and no wait counts twice. Each sample is rounded. */
	REQUIRE(total_of(derived[DERIVED_ELAPSED]) <= interval_length(profile->timeline->whole));
	for (int i = DERIVED_WORK; i <= DERIVED_WAITS; i++)
		REQUIRE(total_of(derived[i]) <= total_of(profile) + total_of(profile) / 1000000 +
							(int64_t)derived[i]->samples.count);
	struct metric metric;
	struct error err;
	REQUIRE(metric_select(derived[DERIVED_WAITS], NULL, &metric, &err));
	AUTO(wait_table_free)
	struct wait_table table = wait_table_create(derived[DERIVED_WAITS], &metric, 1);
	ARRAY_FOREACH(row, table.rows) {
		metric.total -= row->place.total;
		profile_free(wait_row_causes(derived[DERIVED_WAITS], row, true));
	}
	REQUIRE(metric.total == 0);
	for (int i = 0; i < DERIVATIONS; i++)
		profile_free(derived[i]);
}
