#include "common/cleanup.h"
#include "common/numbers.h"
#include "cover/tracefile.h"
#include "tests/unit/suite.h"

static bool parse(const char *text, struct tally *tally, struct error *err)
{
	FILE *in = fmemopen((char *)text, strlen(text), "r");
	bool is_read = tracefile_parse(in, "t", tally, err);
	fclose(in);
	return is_read;
}

START_TEST(records_of_one_file_add_up)
{
	AUTO(tally_free) struct tally tally = { 0 };
	struct error err;
	ck_assert(parse("TN:x\r\nSF:a.c\nFNDA:2,f\nFN:3,9,f\nDA:4,0\nDA:3,2,md5\nBRDA:4,0,0,-\n"
			"BRDA:4,0,1,-\nLF:7\nend_of_record\n\n# remark\nSF:a.c\nBRDA:4,0,1,5\n"
			"DA:3,18446744073709551615\nend_of_record",
			&tally, &err));
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	tracefile_print(out, &tally);
	fclose(out);
	ck_assert_str_eq(text, "TN:\nSF:a.c\nFN:3,f\n#last-line:9\nFNDA:2,f\nFNF:1\nFNH:1\n"
			       "BRDA:4,0,0,-\nBRDA:4,0,1,5\nBRF:2\nBRH:1\n"
			       "DA:3,18446744073709551615\nDA:4,0\nLF:2\nLH:1\nend_of_record\n");
}
END_TEST

static const char *const damaged[][2] = {
	{ "DA:1,1\n", "t:1: no SF record names the source file" },
	{ "SF:a\nDA:1\n", "t:2: expected DA:LINE,HITS" },
	{ "SF:a\nDA:1,-1\n", "t:2: expected DA:LINE,HITS" },
	{ "SF:a\nDA:4294967296,1\n", "t:2: expected DA:LINE,HITS" },
	{ "SF:a\nFN:1,\n", "t:2: expected FN:LINE,NAME" },
	{ "SF:a\nSF:b\n", "t:2: expected end_of_record" },
	{ "SF:a\nDA:1,1\n", "t:2: cut short before end_of_record" },
	{ "int main;\n", "t:1: not a record of an lcov tracefile" },
};

START_TEST(damage_is_named_with_its_line)
{
	AUTO(tally_free) struct tally tally = { 0 };
	struct error err;
	ck_assert(!parse(damaged[_i][0], &tally, &err));
	ck_assert_str_eq(err.message, damaged[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, records_of_one_file_add_up);
	tcase_add_loop_test(tests, damage_is_named_with_its_line, 0, COUNT_OF(damaged));
}
