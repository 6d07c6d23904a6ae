/* A pprof file that has grown by parts. */
#include "common/cleanup.h"
#include "formats/pprof/pprof.h"
#include "tests/unit/suite.h"

#include <string.h>

static struct bytes encode(const char *function, int64_t value, struct pprof_extent *extent)
{
	struct profile *profile = profile_create();
	profile_add_type(profile, "cpu", "nanoseconds");
	profile->start_unix_ns = 5;
	profile->duration_ns = value;
	profile_add_comment(profile, "from=%s", function);
	struct location location = {
		.mapping = profile_add_mapping(profile, &(struct mapping){ .path = function }),
		.function = profile_add_function(profile, &(struct function){ .name = function }),
	};
	uint32_t leaf = profile_add_location(profile, &location);
	profile_add_sample(profile,
			   &(struct sample){ .stack = &leaf, .values = &value, .depth = 1 });
	struct bytes part = pprof_encode_part(profile, extent);
	profile_free(profile);
	return part;
}

START_TEST(parts_add_up)
{
	static const char *const functions[] = { "f", "g", "f" };
	struct pprof_extent extent = { 0 };
	uint8_t file[4096];
	size_t size = 0;
	for (int i = 0; i < 3; i++) {
		struct bytes part = encode(functions[i], 1 << i, &extent);
		memcpy(file + size, part.data, part.size);
		size += part.size;
		free(part.data);
	}
	struct profile *sum;
	struct error err;
	ck_assert(pprof_decode((struct bytes){ file, size }, &sum, &err));
	ck_assert(sum->types.count == 1 && sum->start_unix_ns == 5 && sum->duration_ns == 4);
	ck_assert(sum->samples.count == 2 && sum->comments.count == 2);
	ARRAY_FOREACH(sample, sum->samples) {
		const struct location *leaf = &sum->locations.items[sample->stack[0]];
		const struct function *function = &sum->functions.items[leaf->function];
		ck_assert_int_eq(sample->values[0], *function->name == 'f' ? 5 : 2);
		ck_assert_str_eq(sum->mappings.items[leaf->mapping].path, function->name);
		ck_assert_str_eq(function->file, "");
	}
	profile_free(sum);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, parts_add_up);
}
