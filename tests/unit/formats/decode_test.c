#include "common/cleanup.h"
#include "formats/decode.h"
#include "formats/other/callgrind.h"
#include "formats/other/folded.h"
#include "formats/other/speedscope.h"
#include "tests/unit/suite.h"

#include <jansson.h>

#define MAPS "1000-2000 r-xp 00000000 08:01 11 /app\n"
// clang-format off
#define TEXT(text) { (uint8_t *)(text), sizeof(text) - 1 }
// clang-format on

static const struct {
	uint32_t words[13];
	char maps[sizeof MAPS];
} cpu_file = { { 0, 3, 0, 1, 0, 5, 3, 0x1100, 0x1201, 0x3000, 0, 1, 0 }, MAPS };

static const struct {
	struct bytes content;
	int64_t total;
} examples[] = {
	{ TEXT("\xef\xbb\xbf# note\r\nmain;a b;main 3\r\n\r\nmain 2"), 5 },
	{ TEXT("\xff\xfem\0 \0\x35\0\n\0"), 5 },
	{ TEXT("my app 1/2 [000] 1.5: 4 cycles:u:\n\t12 f+0x1 (inlined)\n  a.c:3\n"
	       "\t12 g(int) (/app)\n\t34 [unknown] ([unknown])\n\n"
	       "  app 1/1 1.6: 1 cycles:u: 56 h (/app)\napp 1 1.7: 9 faults:\n"),
	  5 },
	{ TEXT("heap profile: 1: 5 [2: 9] @ heap_v2/1\n1: 5 [2: 9] @ 0x1100 0x1200\n"
	       "MAPPED_LIBRARIES:\n" MAPS),
	  5 },
	{ { (uint8_t *)&cpu_file, sizeof cpu_file.words + sizeof MAPS - 1 }, 5000 },
};

static int64_t total_of(const struct profile *profile)
{
	int64_t total = 0;
	ARRAY_FOREACH(sample, profile->samples)
		total += sample->values[profile->default_type];
	return total;
}

static void assert_can_be_written(const struct profile *profile)
{
	struct sample_group all = { .title = "all" };
	for (size_t i = 0; i < profile->samples.count; i++)
		ARRAY_PUSH(all.samples, i);
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	speedscope_write(profile, profile->default_type, &all, 1, out);
	fflush(out);
	json_t *parsed = json_loads(text, 0, NULL);
	ck_assert_ptr_nonnull(parsed);
	json_decref(parsed);
	folded_write(profile, profile->default_type, out);
	callgrind_write(profile, profile->default_type, out);
	ck_assert_int_eq(fclose(out), 0);
	free(all.samples.items);
}

/* The copy has no byte to spare, so that the sanitizers see any read past its end. */
static void assert_read_or_refused(const uint8_t *data, size_t size)
{
	AUTO_FREE uint8_t *copy = xmemdup(data, size);
	AUTO(profile_release) struct profile *profile = NULL;
	struct error err = { "" };
	if (profile_decode((struct bytes){ copy, size }, &profile, &err))
		assert_can_be_written(profile);
	else
		ck_assert_str_ne(err.message, "");
}

START_TEST(each_format_is_told_by_its_content)
{
	AUTO(profile_release) struct profile *profile = NULL;
	struct error err;
	ck_assert_msg(profile_decode(examples[_i].content, &profile, &err), "%s", err.message);
	ck_assert_int_eq(total_of(profile), examples[_i].total);
}
END_TEST

START_TEST(any_cut_or_changed_byte_is_read_or_refused)
{
	static const char replacements[] = "\0\n\t ;:()[]/-9#\xff";
	struct bytes whole = examples[_i].content;
	AUTO_FREE uint8_t *changed = xmemdup(whole.data, whole.size);
	for (size_t at = 0; at < whole.size; at++) {
		assert_read_or_refused(whole.data, at);
		for (size_t i = 0; i < sizeof replacements - 1; i++) {
			changed[at] = replacements[i];
			assert_read_or_refused(changed, whole.size);
		}
		changed[at] = whole.data[at];
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, each_format_is_told_by_its_content, 0, COUNT_OF(examples));
	tcase_add_loop_test(tests, any_cut_or_changed_byte_is_read_or_refused, 0,
			    COUNT_OF(examples));
}
