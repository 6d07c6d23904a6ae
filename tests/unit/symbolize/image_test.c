/* Modules copied from this process's memory. */
#include "common/cleanup.h"
#include "common/memory.h"
#include "symbolize/module.h"
#include "tests/unit/suite.h"
#include "tests/unit/symbolize/memory_file.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

struct image {
	struct module *module;
	void *library;
	uintptr_t bias;
};

/* Copies the loaded segments to their file offsets, as the loader has left them. */
static struct image open_image(const char *soname)
{
	struct image image = { .library = dlopen(soname, RTLD_NOW) };
	struct link_map *map = NULL;
	ck_assert(image.library && dlinfo(image.library, RTLD_DI_LINKMAP, &map) == 0);
	image.bias = map->l_addr;
	const Elf64_Ehdr *header = (void *)image.bias;
	const Elf64_Phdr *segments = (void *)(image.bias + header->e_phoff);
	AUTO_CLOSE int fd = memory_file("", 0);
	for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum; segment++)
		if (segment->p_type == PT_LOAD)
			ck_assert_int_eq(pwrite(fd, (void *)(image.bias + segment->p_vaddr),
						segment->p_filesz, segment->p_offset),
					 segment->p_filesz);
	struct error err;
	ck_assert(module_open(fd, soname, &image.module, &err));
	return image;
}

static struct source_frame frame_of(const struct image *image, const char *symbol)
{
	struct source_frame frame;
	uintptr_t address = (uintptr_t)dlsym(image->library, symbol);
	ck_assert_uint_eq(module_lookup(image->module, address - image->bias, &frame, 1), 1);
	ck_assert_pstr_eq(module_problem(image->module), NULL);
	return frame;
}

START_TEST(dynamic_symbols_are_found_after_relocation)
{
	struct image image = open_image("libzstd.so.1");
	ck_assert_str_eq(frame_of(&image, "ZSTD_compress").function, "ZSTD_compress");
	ck_assert_str_eq(frame_of(&image, "ZSTD_decompress").function, "ZSTD_decompress");
	module_close(image.module);
}
END_TEST

START_TEST(the_debug_file_is_found_by_build_id)
{
	struct image image = open_image("libc.so.6");
	struct source_frame frame = frame_of(&image, "malloc");
	ck_assert_str_eq(frame.function, "malloc");
	ck_assert_pstr_eq(frame.file, "malloc/malloc.c");
	ck_assert_uint_gt(frame.start_line, 0);
	module_close(image.module);
}
END_TEST

START_TEST(the_vdso_has_its_public_names)
{
	struct image image = { .bias = getauxval(AT_SYSINFO_EHDR),
			       .library = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD) };
	ck_assert(image.bias && image.library);
	const Elf64_Ehdr *header = (void *)image.bias;
	AUTO_CLOSE int fd =
		memory_file(header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr));
	struct error err;
	ck_assert(module_open(fd, "[vdso]", &image.module, &err));
	ck_assert_str_eq(frame_of(&image, "__vdso_clock_gettime").function, "clock_gettime");
	module_close(image.module);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, dynamic_symbols_are_found_after_relocation);
	tcase_add_test(tests, the_debug_file_is_found_by_build_id);
	tcase_add_test(tests, the_vdso_has_its_public_names);
}
