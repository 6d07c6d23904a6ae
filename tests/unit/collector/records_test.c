/* A client whose ring the test fills, rightly and wrongly. */
#include "common/cleanup.h"
#include "daemon/collector/lifecycle.h"
#include "daemon/collector/output/export.h"
#include "tests/unit/suite.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

enum { CAPACITY = 1 << 20, TID = 7 };

static struct recording *recording;
static struct client *client;

static bool open_client(size_t size, int seals, struct error *err)
{
	AUTO_CLOSE int memfd = memfd_create("ring", MFD_ALLOW_SEALING);
	ck_assert(ftruncate(memfd, size) == 0 && fcntl(memfd, F_ADD_SEALS, seals) == 0);
	struct wire_hello wire = { .header.flags = WIRE_HELLO_WALL,
				   .engine = WIRE_ENGINE_TIMER,
				   .pid = TID,
				   .period_ns = 4000000,
				   .ring_capacity = CAPACITY,
				   .rule_table_size = RULE_TABLE_SIZE };
	struct hello hello = { .wire = &wire,
			       .program = "program",
			       .command = "command",
			       .service = "",
			       .labels = "" };
	return client_open(&hello, -1, memfd, -1, recording, &client, err);
}

static void set_up(void)
{
	struct error err;
	recording = recording_create();
	ck_assert(open_client(ring_mapping_size(CAPACITY) + RULE_TABLE_SIZE, F_SEAL_SHRINK, &err));
}

static struct profile *finish(void)
{
	client_read(client, 1, true);
	client_finish(client, 1, false);
	client_free(client);
	struct recording *snapshot = recording_snapshot(recording, true);
	struct profile *profile = export_profile(snapshot);
	recording_free(snapshot);
	recording_free(recording);
	return profile;
}

static void *put(enum wire_type type, unsigned flags, size_t size)
{
	struct wire_header *record = ring_reserve(&client->channel.ring, type, size);
	ck_assert_ptr_nonnull(record);
	record->flags = flags;
	ring_commit(&client->channel.ring, record); /* Nothing reads it meanwhile. */
	return record;
}

static void put_module(const char *path)
{
	struct wire_module *module = put(WIRE_MODULE, 0, sizeof *module + 64);
	module->start = module->bias = 0x1000;
	module->end = 0x2000;
	sprintf(module->path, "%s", path);
}

static void put_sample(uint64_t address)
{
	struct wire_sample *sample =
		put(WIRE_SAMPLE, WIRE_SAMPLE_ROOTED, sizeof *sample + sizeof address);
	*sample = (struct wire_sample){ sample->header, TID, 1, 0, 4000000, 0 };
	sample->frames[0] = address;
}

static bool has_function(const struct profile *profile, const char *name)
{
	ARRAY_FOREACH(function, profile->functions)
		if (strcmp(function->name, name) == 0)
			return true;
	return false;
}

START_TEST(a_sample_belongs_to_the_module_of_its_time)
{
	put_module("/missing/first.so");
	put_sample(0x1001);
	put_module("/missing/second.so");
	put_sample(0x1002);
	((struct wire_module_gone *)put(WIRE_MODULE_GONE, 0, sizeof(struct wire_module_gone)))
		->start = 0x1000;
	put_sample(0x1003);
	struct profile *profile = finish();
	ck_assert(has_function(profile, "first.so+0x1") && has_function(profile, "second.so+0x2") &&
		  has_function(profile, "[anonymous]+0x1003"));
	profile_free(profile);
}
END_TEST

START_TEST(a_writer_that_was_killed_does_not_hide_later_records)
{
	ck_assert_ptr_nonnull(ring_reserve(&client->channel.ring, WIRE_SAMPLE, 500));
	put_sample(0x1234);
	struct profile *profile = finish();
	ck_assert(has_function(profile, "[anonymous]+0x1234"));
	profile_free(profile);
}
END_TEST

START_TEST(a_ring_that_could_shrink_or_is_short_is_refused)
{
	struct error err;
	ck_assert(!open_client(ring_mapping_size(CAPACITY) + RULE_TABLE_SIZE, 0, &err));
	ck_assert_str_eq(err.message, "its ring is not sealed");
	ck_assert(!open_client(CAPACITY, F_SEAL_SHRINK, &err));
	ck_assert_str_eq(err.message, "its ring has an impossible size");
}
END_TEST

static uint64_t random_word(unsigned *seed)
{
	static const uint64_t edges[] = {
		0,	 1,	    8,	       TID,	   TID + (UINT64_C(2) << 32), 0x1010,
		4000000, INT64_MAX, INT64_MIN, UINT64_MAX, UINT64_C(1) << 60
	};
	return rand_r(seed) % 8 ? edges[rand_r(seed) % COUNT_OF(edges)] : scramble(rand_r(seed));
}

START_TEST(random_records_give_a_sane_profile)
{
	unsigned seed = _i;
	for (int i = 0; i < 1500; i++) {
		int type = rand_r(&seed) % 2 ? WIRE_SAMPLE : rand_r(&seed) % 34;
		struct wire_header *record = put(type == WIRE_EXIT ? WIRE_THREAD_BEGIN : type,
						 rand_r(&seed), 16 + rand_r(&seed) % 400);
		for (uint64_t *word = (void *)(record + 1);
		     (char *)word < (char *)record + record->size; word++)
			*word = random_word(&seed);
	}
	struct profile *profile = finish();
	ck_assert_uint_gt(profile->samples.count, 0);
	ARRAY_FOREACH(sample, profile->samples)
		ck_assert(sample->depth > 0 && sample->values[1] >= 0 &&
			  sample->values[2] >= sample->values[1]);
	profile_free(profile);
}
END_TEST

static void put_labels(const char *text, size_t size)
{
	struct wire_labels *record = put(WIRE_LABELS, 0, sizeof *record + size);
	record->tid = TID;
	memcpy(record->text, text, size);
}

static const char *label_of(const struct sample *sample, const char *key)
{
	for (size_t i = 0; i < sample->label_count; i++)
		if (strcmp(sample->labels[i].key, key) == 0)
			return sample->labels[i].text;
	return "";
}

START_TEST(labels_hold_until_the_next_and_never_replace_sleepys_own)
{
	static const char labels[] = "route\0/a\0state\0mine\0key without a value";
	put_module("/missing");
	put_labels(labels, sizeof labels);
	put_sample(0x1100);
	put_labels("", 1);
	put_sample(0x1200);
	struct profile *profile = finish();
	size_t found = 0;
	ARRAY_FOREACH(sample, profile->samples) {
		uint64_t address = profile->locations.items[sample->stack[0]].address;
		ck_assert_str_eq(label_of(sample, "route"), address == 0x1100 ? "/a" : "");
		ck_assert_str_ne(label_of(sample, "state"), "mine");
		ck_assert_uint_eq(sample->depth, 1);
		found += address == 0x1100;
	}
	ck_assert_uint_gt(found, 0);
	profile_free(profile);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, NULL);
	tcase_add_test(tests, a_sample_belongs_to_the_module_of_its_time);
	tcase_add_test(tests, a_writer_that_was_killed_does_not_hide_later_records);
	tcase_add_test(tests, a_ring_that_could_shrink_or_is_short_is_refused);
	tcase_add_test(tests, labels_hold_until_the_next_and_never_replace_sleepys_own);
	tcase_add_loop_test(tests, random_records_give_a_sane_profile, 0, 50);
}
