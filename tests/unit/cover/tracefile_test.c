#include "common/cleanup.h"
#include "common/numbers.h"
#include "cover/lcov/tracefile.h"
#include "tests/unit/suite.h"

static bool parse(const char *text, struct counts *counts, struct error *err)
{
	FILE *in = fmemopen((char *)text, strlen(text), "r");
	bool is_read = tracefile_parse(in, "t", counts, err);
	fclose(in);
	return is_read;
}

static const char *const rewritten[][2] = {
	/* Records of one file add up. */
	{ "TN:x\r\nSF:a.c\nFNDA:2,f\nFN:3,9,f\nDA:4,0\nDA:3,2,md5\nBRDA:4,0,0,-\n"
	  "BRDA:4,0,1,-\nLF:7\nend_of_record\n\n# remark\nSF:a.c\nBRDA:4,0,1,5\n"
	  "DA:3,18446744073709551615\nend_of_record",
	  "TN:,9\nSF:a.c\nFN:3,f\nFNDA:2,f\nFNF:1\nFNH:1\nBRDA:4,0,0,-\nBRDA:4,0,1,5\nBRF:2\n"
	  "BRH:1\nDA:3,18446744073709551615\nDA:4,0\nLF:2\nLH:1\nend_of_record\n" },
	/* Our version 1, with one lambda of each kind. */
	{ "TN:\nSF:a.cc\nFN:3,_ZZ4mainENKUliiE_clEii\n#last-line:9\nFN:4,_ZZ4mainENK3$_0clEi\n"
	  "FNDA:2,_ZZ4mainENKUliiE_clEii\nend_of_record\n",
	  "TN:,9,0\nSF:a.cc\nFN:3,main::{lambda(int; int)#1}::operator()(int; int) const\n"
	  "FN:4,main::$_0::operator()(int) const {lambda()}\n"
	  "FNDA:2,main::{lambda(int; int)#1}::operator()(int; int) const\n"
	  "FNDA:0,main::$_0::operator()(int) const {lambda()}\nFNF:2\nFNH:1\nLF:0\nLH:0\n"
	  "end_of_record\n" },
	/* lcov 2.2. */
	{ "TN:x,diff\nSF:a.c\nFNL:1,3,9\nFNA:1,2,f\nFNA:1,0,g\nFNL:0,11\nFNA:0,0,h\n"
	  "MCDC:5,2,t,1,0,f(a, b)\nMCDC:4,1,f,0,0,c\nMCDC:5,2,t,2,0,f(a, b)\nMCF:2\nMCH:1\n"
	  "end_of_record\n",
	  "TN:,9,9,0\nSF:a.c\nFN:3,f\nFN:3,g\nFN:11,h\nFNDA:2,f\nFNDA:0,g\nFNDA:0,h\nFNF:3\nFNH:1\n"
	  "MCDC:4,1,f,0,0,c\nMCDC:5,2,t,3,0,f(a, b)\nMCF:2\nMCH:1\nLF:0\nLH:0\nend_of_record\n" },
	/* Two uncalled functions inside one that goes on after them, and an inlined one below it.
	 */
	{ "SF:a.rs\nFN:1,9,f\nFN:2,3,g\nFN:4,5,h\nFN:10,11,i\nFNDA:1,f\nDA:1,1\nDA:2,0\nDA:4,0\nDA:"
	  "9,1\nDA:11,0\n"
	  "end_of_record\n",
	  "TN:,9,2-3,4-5,10-11\nSF:a.rs\nFN:1,f\nFN:1,g\nFN:1,h\nFN:11,i\nFNDA:1,f\nFNDA:0,g\n"
	  "FNDA:0,h\nFNDA:0,i\nFNF:4\nFNH:1\nDA:1,1\nDA:2,0\nDA:4,0\nDA:9,1\nDA:11,0\nLF:5\nLH:"
	  "2\nend_of_record\n" },
};

START_TEST(every_dialect_is_written_as_one_that_reads_back_the_same)
{
	for (int given = 0; given < 2; given++) {
		AUTO(counts_free) struct counts counts = { 0 };
		struct error err;
		ck_assert(parse(rewritten[_i][given], &counts, &err));
		AUTO_FREE char *text = NULL;
		size_t size;
		FILE *out = open_memstream(&text, &size);
		tracefile_print(out, &counts);
		fclose(out);
		ck_assert_str_eq(text, rewritten[_i][1]);
	}
}
END_TEST

static const char *const damaged[][2] = {
	{ "DA:1,1\n", "t:1: no SF record names the source file" },
	{ "SF:a\nDA:1\n", "t:2: expected DA:LINE,HITS" },
	{ "SF:a\nDA:1,-1\n", "t:2: expected DA:LINE,HITS" },
	{ "SF:a\nDA:4294967296,1\n", "t:2: expected DA:LINE,HITS" },
	{ "SF:a\nFN:1,\n", "t:2: expected FN:LINE,NAME" },
	{ "SF:a\nFNA:0,1,f\n",
	  "t:2: expected FNA:INDEX,HITS,NAME after the FNL record of that index" },
	{ "SF:a\nMCDC:1,2,t\n", "t:2: expected MCDC:LINE,GROUP,SENSE,HITS,INDEX,EXPRESSION" },
	{ "SF:a\nSF:b\n", "t:2: expected end_of_record" },
	{ "SF:a\nDA:1,1\n", "t:2: cut short before end_of_record" },
	{ "int main;\n", "t:1: not a record of an lcov tracefile" },
};

START_TEST(damage_is_named_with_its_line)
{
	AUTO(counts_free) struct counts counts = { 0 };
	struct error err;
	ck_assert(!parse(damaged[_i][0], &counts, &err));
	ck_assert_str_eq(err.message, damaged[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_dialect_is_written_as_one_that_reads_back_the_same, 0,
			    COUNT_OF(rewritten));
	tcase_add_loop_test(tests, damage_is_named_with_its_line, 0, COUNT_OF(damaged));
}
