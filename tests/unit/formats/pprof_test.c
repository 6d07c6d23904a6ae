#include "common/cleanup.h"
#include "formats/input/gzip.h"
#include "formats/pprof/pprof.h"
#include "formats/pprof/pprof.pb-c.h"
#include "tests/unit/formats/example.h"
#include "tests/unit/suite.h"

static struct profile *written_and_read(const struct profile *profile)
{
	struct bytes content = pprof_encode(profile);
	struct profile *copy;
	struct error err;
	ck_assert_msg(pprof_decode(content, &copy, &err), "%s", err.message);
	free(content.data);
	return copy;
}

static struct bytes example_content(bool gzipped)
{
	AUTO(profile_release) struct profile *profile = example_profile(0x1000);
	struct bytes content = pprof_encode(profile), plain;
	if (gzipped)
		return content;
	struct gzip_reader *reader = gzip_reader_create(content);
	struct error err;
	ck_assert(gzip_peek(reader, SIZE_MAX, &plain, &err));
	plain.data = xmemdup(plain.data, plain.size);
	gzip_reader_free(reader);
	free(content.data);
	return plain;
}

START_TEST(a_profile_survives_the_round_trip)
{
	AUTO(profile_release) struct profile *original = example_profile(0x1000);
	AUTO(profile_release) struct profile *copy = written_and_read(original);
	ck_assert_uint_eq(copy->default_type, 0);
	ck_assert_str_eq(copy->period_type.name, "cpu");
	ck_assert_int_eq(copy->period, original->period);
	ck_assert_int_eq(copy->start_unix_ns, original->start_unix_ns);
	ck_assert_int_eq(copy->duration_ns, original->duration_ns);
	ck_assert_str_eq(profile_comment(copy, "hz"), "250");
	ck_assert_str_eq(copy->mappings.items[0].build_id, "c0de");
	ck_assert_uint_eq(copy->mappings.items[0].file_offset, 0x200);
	ck_assert_str_eq(copy->functions.items[0].linkage_name, "_Z4leafv");
	ck_assert_int_eq(copy->functions.items[1].start_line, 7);
	ck_assert_mem_eq(copy->locations.items, original->locations.items,
			 2 * sizeof(struct location));

	const struct sample *sample = &copy->samples.items[0];
	ck_assert_mem_eq(sample->stack, original->samples.items[0].stack, 2 * sizeof(uint32_t));
	ck_assert_int_eq(sample->values[1], 12 * MILLISECOND_NS);
	ck_assert_uint_eq(sample->label_count, 2);
	ck_assert_str_eq(sample->labels[0].text, "worker");
	ck_assert_str_eq(sample->labels[1].key, "tid");
	ck_assert_ptr_null(sample->labels[1].text);
}
END_TEST

START_TEST(the_file_is_what_viewers_need)
{
	struct bytes plain = example_content(false);
	Pprof__Profile *file = pprof__profile__unpack(NULL, plain.size, plain.data);
	ck_assert_uint_eq(file->strings[0].len, 0);
	ck_assert_int_eq(file->default_type_at, file->types[0]->name_at);
	ck_assert(file->mappings[0]->has_functions);
	ck_assert_uint_eq(file->n_locations, 2);
	for (size_t i = 0; i < 2; i++) {
		ck_assert_uint_eq(file->locations[i]->id, i + 1);
		ck_assert_uint_eq(file->locations[i]->n_lines, 1);
		ck_assert_uint_eq(file->functions[i]->id, i + 1);
		ck_assert_int_ne(file->functions[i]->name_at, file->functions[i]->linkage_name_at);
	}
	ck_assert_int_eq(file->samples[0]->labels[1]->number, 0);
	ck_assert_int_ne(file->samples[0]->labels[1]->unit_at, 0);
	pprof__profile__free_unpacked(file, NULL);
	free(plain.data);
}
END_TEST

START_TEST(entries_may_span_many_gzip_pieces)
{
	enum { STACKS = 20000, LONG_TEXT = 300000 };
	AUTO(profile_release) struct profile *original = example_profile(0x1000);
	profile_add_comment(original, "long=%*s", LONG_TEXT, "");
	for (int64_t i = 1; i <= STACKS; i++) {
		struct location location = { scramble(i), PROFILE_NO_MAPPING, 0, i };
		uint32_t stack[] = { profile_add_location(original, &location), 1 };
		profile_add_sample(original,
				   &(struct sample){ stack, NULL, (int64_t[]){ 1, i }, 2, 0 });
	}
	AUTO(profile_release) struct profile *copy = written_and_read(original);
	ck_assert_uint_eq(strlen(profile_comment(copy, "long")), LONG_TEXT);
	ck_assert_uint_eq(copy->samples.count, STACKS + 1);
	ck_assert_int_eq(copy->samples.items[STACKS].values[1], STACKS);
	ck_assert_mem_eq(copy->locations.items, original->locations.items,
			 original->locations.count * sizeof(struct location));
}
END_TEST

START_TEST(every_cut_of_a_gzipped_file_is_refused)
{
	struct bytes content = example_content(true);
	for (size_t size = 0; size < content.size; size++) {
		AUTO_FREE uint8_t *start = xmemdup(content.data, size);
		struct profile *profile;
		struct error err;
		ck_assert(!pprof_decode((struct bytes){ start, size }, &profile, &err));
	}
	free(content.data);
}
END_TEST

static bool references_hold(const struct profile *profile)
{
	bool hold = profile->default_type < profile->types.count;
	for (size_t i = 0; i < profile->locations.count; i++) {
		const struct location *location = &profile->locations.items[i];
		hold &= location->function < profile->functions.count;
		hold &= location->mapping < profile->mappings.count ||
			location->mapping == PROFILE_NO_MAPPING;
	}
	for (size_t i = 0; i < profile->samples.count; i++)
		for (uint32_t level = 0; level < profile->samples.items[i].depth; level++)
			hold &= profile->samples.items[i].stack[level] < profile->locations.count;
	return hold;
}

START_TEST(a_flipped_bit_gives_an_error_or_a_sound_profile)
{
	struct bytes content = example_content(false);
	for (size_t bit = 0; bit < 8 * content.size; bit++) {
		content.data[bit / 8] ^= 1 << bit % 8;
		AUTO(profile_release) struct profile *profile = NULL;
		struct error err = { "" };
		if (pprof_decode(content, &profile, &err))
			ck_assert(references_hold(profile));
		else
			ck_assert_str_ne(err.message, "");
		content.data[bit / 8] ^= 1 << bit % 8;
	}
	free(content.data);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_profile_survives_the_round_trip);
	tcase_add_test(tests, the_file_is_what_viewers_need);
	tcase_add_test(tests, entries_may_span_many_gzip_pieces);
	tcase_add_test(tests, every_cut_of_a_gzipped_file_is_refused);
	tcase_add_test(tests, a_flipped_bit_gives_an_error_or_a_sound_profile);
}
