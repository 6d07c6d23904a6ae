/* The timeline's message, without the checksum that would keep a fuzzer out, and then all that is
 * made of one. */
#include "analysis/timeline/episodes.h"
#include "analysis/timeline/lanes.h"
#include "formats/other/firefox.h"
#include "formats/other/perfetto.h"
#include "formats/pprof/overview.h"
#include "formats/pprof/pprof.h"
#include "formats/pprof/timeline.h"
#include "formats/profile/merge.h"
#include "formats/profile/placement.h"
#include "formats/profile/tracks.h"
#include "tests/fuzz/fuzz.h"

enum { SAMPLES = 12, CELLS = 7 };

/* Two threads, three states and some stacks. The timeline's digest of them is taken to be 0. */
static struct profile *make_profile(void)
{
	static const char *const names[] = { "main", "a", "b" }, *const states[] = { "running",
										     "runnable",
										     "read" };
	struct profile *profile = profile_create();
	profile->start_unix_ns = 1;
	profile_add_type(profile, "wall", "nanoseconds");
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		uint32_t function =
			profile_add_function(profile, &(struct function){ .name = names[i] });
		profile_add_location(profile,
				     &(struct location){ 0, PROFILE_NO_MAPPING, function, 1 });
	}
	for (uint32_t i = 0; i < SAMPLES; i++) {
		struct label labels[] = { { .key = "tid", .number = 1 + i / 6 },
					  { .key = "state", .text = states[i % 3] } };
		profile_add_sample(profile,
				   &(struct sample){ (uint32_t[]){ 1 + i / 3 % 2, 0 }, labels,
						     &(int64_t){ 1000003 * (int64_t)(i + 1) }, 2,
						     2 });
	}
	return profile;
}

static int64_t total_of(const struct profile *profile)
{
	int64_t total = 0;
	ARRAY_FOREACH(sample, profile->samples) {
		REQUIRE(sample->values[0] >= 0);
		total += sample->values[0];
	}
	return total;
}

static struct profile *written_and_read(const struct profile *profile)
{
	struct bytes file = pprof_encode(profile);
	struct profile *copy = decode_and_check(pprof_decode, file);
	free(file.data);
	REQUIRE(copy && copy->timeline);
	return copy;
}

static void check_halves(const struct profile *profile)
{
	AUTO(profile_release) struct profile *first = written_and_read(profile);
	AUTO(profile_release) struct profile *second = written_and_read(profile);
	struct interval whole = first->timeline->whole;
	int64_t middle_ns = whole.start_ns + interval_length(whole) / 2;
	if (middle_ns == whole.start_ns)
		return;
	profile_cut(&first, (struct interval){ 0, middle_ns });
	profile_cut(&second, (struct interval){ middle_ns, INT64_MAX });
	struct error err;
	REQUIRE(profile_merge(first, second, &err) && total_of(first) == total_of(profile));
	profile_free(written_and_read(first));
}

static void show(const struct profile *profile)
{
	AUTO(episodes_free) struct episodes episodes = episodes_find(profile);
	ARRAY_FOREACH(episode, episodes.list)
		REQUIRE(episode->sample < profile->samples.count);
	AUTO(lanes_free) struct lanes lanes = lanes_find(profile);
	struct cell cells[CELLS] = { 0 };
	ARRAY_FOREACH(lane, lanes.threads)
		lane_add_to_cells(&lanes, lane, profile->timeline->whole, cells, CELLS);
	piece_list pieces = placement_pieces(profile, 0);
	int64_t total = 0;
	ARRAY_FOREACH(piece, pieces)
		total += piece->value;
	free(pieces.items);
	REQUIRE(total == total_of(profile));

	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	perfetto_write(profile, 0, out);
	firefox_write(profile, 0, out);
	fclose(out);
}

void fuzz(struct bytes input)
{
	overview_peek(input, &(struct overview){ 0 });
	AUTO(profile_release) struct profile *profile = make_profile();
	uint32_t indices[SAMPLES];
	for (uint32_t i = 0; i < SAMPLES; i++)
		indices[i] = i;
	struct error err = { "" };
	if (!pprof_timeline_decode(
		    input, &(struct timed_samples){ .indices = { indices, SAMPLES, SAMPLES } },
		    profile, &err)) {
		check_error(&err);
		return;
	}
	profile_tidy_timeline(profile);
	check_profile(profile);
	check_halves(profile);
	show(profile);
}
