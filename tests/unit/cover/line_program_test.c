#include "common/cleanup.h"
#include "symbolize/dwarf/line_program.h"
#include "tests/unit/suite.h"

static const char table[] =
	"\x41\0\0\0\4\0\x1f\0\0\0"		     /* Size, version, the header's size. */
	"\1\1\1\xfb\x0e\x0d\0\1\1\1\1\0\0\0\1\0\0\1" /* How opcodes are to be read. */
	"src\0\0a.c\0\1\0\0\0"			     /* Directories and files. */
	"\0\x09\2\0\x10\0\0\0\0\0\0"		     /* At 0x1000, */
	"\3\x09\1"				     /* line 10. */
	"\6\x4b"				     /* 4 bytes and a line on, no statement. */
	"\2\3\1\0\1\1"				     /* A row at the very end, 3 bytes on. */
	"\x13\x21\x21\x21\x21\x21";		     /* A sequence that never ends. */

START_TEST(rows_and_paths)
{
	struct line_sections sections = { .line = { (const uint8_t *)table, sizeof table - 1 } };
	AUTO(line_program_free) struct line_program program;
	ck_assert(line_program_read(&sections, 0, "/top", &program));
	ck_assert_str_eq(program.paths.items[1], "/top/src/a.c");
	ck_assert_uint_eq(program.sequences.count, 1);
	ck_assert_uint_eq(program.sequences.items->row_count, 2);
	ck_assert_uint_eq(program.sequences.items->end, 0x1007);
	const struct line_row *rows = program.rows.items;
	ck_assert(rows[0].address == 0x1000 && rows[0].line == 10 && rows[0].is_statement);
	ck_assert(rows[1].address == 0x1004 && rows[1].line == 11 && !rows[1].is_statement);
}
END_TEST

START_TEST(no_damaged_byte_gives_a_row_outside_its_sequence)
{
	AUTO_FREE uint8_t *bytes = xmemdup(table, sizeof table - 1);
	struct line_sections sections = { .line = { bytes, sizeof table - 1 } };
	for (size_t change = 0; change < 256 * sections.line.size; change++) {
		bytes[change / 256] = (uint8_t)table[change / 256] + change + 1;
		AUTO(line_program_free) struct line_program program;
		line_program_read(&sections, 0, NULL, &program);
		ARRAY_FOREACH(sequence, program.sequences)
			ck_assert_uint_lt(
				program.rows.items[sequence->first_row + sequence->row_count - 1]
					.address,
				sequence->end);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, rows_and_paths);
	tcase_add_test(tests, no_damaged_byte_gives_a_row_outside_its_sequence);
}
