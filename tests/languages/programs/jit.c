/* jit map|dump: puts a second function where its first one was, and tells of each in that way. */
#include "tests/e2e/programs/common.h"

#include <stdint.h>
#include <sys/mman.h>

/* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const char loop[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
static void *code;
static FILE *file;
static int is_dump;

static void write_record(uint32_t kind, const void *body, size_t size, const char *text)
{
	fwrite((uint32_t[]){ kind, 16 + size + strlen(text) + 1, 0, 0 }, 16, 1, file);
	fwrite(body, size, 1, file);
	fwrite(text, strlen(text) + 1, 1, file);
}

KEEP static void execute(const char *name, uint64_t line, double seconds)
{
	uint64_t address = (uintptr_t)memcpy(code, loop, sizeof loop);
	if (is_dump) {
		write_record(2, (uint64_t[]){ address, 1, address, line }, 32, "/src/a.script");
		write_record(0, (uint64_t[]){ 0, address, address, sizeof loop, line }, 40, name);
	} else {
		fprintf(file, "%lx %zx %s\n", address, sizeof loop, name);
	}
	fflush(file);
	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
		((void (*)(long))code)(500000);
}

int main(int argc, char **argv)
{
	char path[64];
	is_dump = argc > 1 && strcmp(argv[1], "dump") == 0;
	snprintf(path, sizeof path, is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	REQUIRE((file = fopen(path, "w+")));
	if (is_dump) {
		fwrite((uint32_t[10]){ 0x4a695444, 1, 40 }, 40, 1, file);
		REQUIRE(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fileno(file), 0) != MAP_FAILED);
	}
	code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0);
	execute("first", 10, 0.9);
	execute("second", 20, 0.3);
	return unlink(path);
}
