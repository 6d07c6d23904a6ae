/* An ELF file as `sleepy cover` sees it: hooks in its code, and the places for breakpoints. The
 * input is also a thread's status in /proc. */
#include "cover/plan/binary.h"
#include "cover/tracer/tracee.h"
#include "tests/fuzz/fuzz.h"

static void read_status(struct bytes input)
{
	only_file = file_of(input);
	tracee_status(INT32_MAX);
}

void fuzz(struct bytes input)
{
	read_status(input);
	AUTO_FREE char *source = xasprintf("/proc/self/fd/%d", only_file);
	struct stat file;
	REQUIRE(fstat(only_file, &file) == 0);

	struct findings findings = { 0 };
	struct shelf shelf = { &(struct scope){ .has_system_headers = true }, &findings, NULL };
	struct cover_binary *binary =
		shelf_find(&shelf, source, file.st_ino, "/nowhere/input", ROLE_COMMAND);
	for (size_t i = 0; i < binary->sites.count; i++) {
		REQUIRE(binary_site_from(binary, binary->sites.items[i].elf_addr) == i);
		binary_reach(binary, i);
		REQUIRE(!binary_needs(binary, i));
	}
	shelf_free(&shelf);
	findings_free(&findings);
}
