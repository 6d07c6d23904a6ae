/* A DWARF line program. The input is also the sections that hold its strings. */
#include "symbolize/dwarf/line_program.h"
#include "tests/fuzz/fuzz.h"

void fuzz(struct bytes input)
{
	struct elf_bytes all = { input.data, input.size };
	AUTO(line_program_free) struct line_program program = { 0 };
	if (!line_program_read(&(struct line_sections){ all, all, all }, 0, "/src", &program))
		return;
	ARRAY_FOREACH(sequence, program.sequences) {
		REQUIRE(sequence->first_row + sequence->row_count <= program.rows.count);
		uint64_t end = sequence->end;
		for (size_t i = sequence->row_count; i-- > 0;) {
			uint64_t address = program.rows.items[sequence->first_row + i].address;
			REQUIRE(address <= end && address < sequence->end);
			end = address;
		}
	}
}
