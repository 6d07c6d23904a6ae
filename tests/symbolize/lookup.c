/* lookup FILE [PATH]: symbolises the hexadecimal ELF addresses on standard input. Prints a line of
 * tab-separated fields for each frame, an empty line after each address, and last the problem.
 * With FILL_CACHE set, it then fills the cache. */
#include "common/cleanup.h"
#include "common/numbers.h"
#include "symbolize/module.h"

#include <fcntl.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	if (argc < 2) {
		fputs("usage: lookup FILE [PATH] <ADDRESSES\n", stderr);
		return 2;
	}
	AUTO_CLOSE int fd = open(argv[1], O_RDONLY | O_CLOEXEC);
	struct module *module;
	struct error err;
	if (!module_open(fd, argv[argc - 1], &module, &err)) {
		fprintf(stderr, "%s\n", err.message);
		return 3;
	}
	for (char line[64]; fgets(line, sizeof line, stdin);) {
		struct source_frame frames[128];
		size_t count =
			module_lookup(module, strtoull(line, NULL, 16), frames, COUNT_OF(frames));
		for (const struct source_frame *frame = frames; frame < frames + count; frame++)
			printf("%s\t%s\t%s\t%s\t%u\t%u\n", frame->function, frame->signature,
			       frame->linkage_name ?: "", frame->file ?: "", frame->line,
			       frame->start_line);
		putchar('\n');
	}
	printf("%s\n", module_problem(module) ?: "");
	fflush(stdout);
	for (bool goes_on = getenv("FILL_CACHE"); goes_on;)
		goes_on = module_fill_cache(module);
	module_close(module);
	return 0;
}
