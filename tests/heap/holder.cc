// holder STEP...: ways of using memory. Each step is a function here.
#include "tests/e2e/programs/common.h"

#include <cerrno>
#include <cfenv>
#include <csignal>
#include <dlfcn.h>
#include <malloc.h>
#include <new>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <vector>

#define STEP extern "C" KEEP void

static const size_t MIB = 1 << 20;
static void *volatile seen;

static void *used(void *block)
{
	REQUIRE(block && block != MAP_FAILED);
	return seen = block;
}

static char *map(size_t size, int protection = PROT_READ | PROT_WRITE)
{
	return (char *)used(mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

struct alignas(128) Aligned {
	char bytes[MIB];
};

struct Plain {
	char bytes[MIB];
};

// 15 blocks of a MiB, by as many functions.
template <bool frees> static inline __attribute__((always_inline)) void each_function()
{
	static const std::string text(MIB - 1, 'x');
	void *aligned = nullptr;
	REQUIRE(posix_memalign(&aligned, 64, MIB) == 0);
	auto use = [](void *block) { free(used(block) && frees ? block : nullptr); };
	use(malloc(MIB));
	use(calloc(MIB / 4, 4));
	use(realloc(nullptr, MIB));
	use(reallocarray(nullptr, 4, MIB / 4));
	use(aligned_alloc(64, MIB));
	use(memalign(64, MIB));
	use(valloc(MIB));
	use(aligned);
	use(strdup(text.c_str()));
	auto *one = (Plain *)used(new Plain), *quiet = (Plain *)used(new (std::nothrow) Plain);
	auto *wide = (Aligned *)used(new Aligned), *wides = (Aligned *)used(new Aligned[1]);
	auto *many = (char *)used(new char[MIB]), *mapping = map(MIB);
	if (!frees)
		return;
	delete one;
	delete quiet;
	delete wide;
	delete[] wides;
	delete[] many;
	munmap(mapping, MIB);
}

STEP keeps_each()
{
	each_function<false>();
}

STEP frees_each()
{
	each_function<true>();
}

template <size_t size> static inline __attribute__((always_inline)) void leak(size_t total)
{
	for (size_t i = 0; i < total / size; i++)
		used(malloc(size));
}

STEP tiny()
{
	leak<24>(24 * MIB);
}

STEP middling()
{
	leak<20480>(40 * MIB);
}

STEP large()
{
	leak<8 * MIB>(80 * MIB);
}

// Until the collector has sent the rules, each sample is a copy of the stack, and soon fills the
// ring.
STEP warms_up()
{
	for (int i = 0; i < 10; i++) {
		free(used(malloc(MIB)));
		munmap(map(MIB), MIB);
		usleep(50000);
	}
}

STEP churns()
{
	for (int i = 0; i < 200000; i++)
		free(used(malloc(MIB)));
}

STEP leaks_amid_churn()
{
	for (int i = 0; i < 200000; i++) {
		free(used(malloc(8 * MIB)));
		if (i % 20000 == 0)
			used(malloc(8 * MIB));
		if (i % 10 == 0)
			munmap(map(MIB), MIB);
	}
}

STEP hands_over()
{
	std::vector<void *> blocks(100000);
	for (void *&block : blocks)
		block = used(malloc(1000));
	std::thread([&] {
		for (void *block : blocks)
			free(block);
	}).join();
}

STEP grows()
{
	void *block = nullptr;
	for (size_t size = MIB; size <= 32 * MIB; size *= 2)
		block = used(realloc(block, size));
	volatile size_t too_much = SIZE_MAX / 2;
	REQUIRE(!realloc(block, too_much) && errno == ENOMEM);
}

STEP maps()
{
	char *start = map(16 * MIB);
	munmap(start + 2 * MIB, 4 * MIB);
	used(mmap(start + 8 * MIB, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	used(mremap(map(MIB), MIB, 64 * MIB, MREMAP_MAYMOVE));
	map(1024 * MIB, PROT_NONE);
}

STEP fails()
{
	try {
		volatile size_t too_much = SIZE_MAX / 4;
		used(new char[too_much]);
	} catch (const std::bad_alloc &) {
		used(new Plain);
	}
}

STEP frees_by_name()
{
	((void (*)(void *))dlsym(RTLD_DEFAULT, "free"))(used(malloc(8 * MIB)));
}

STEP opens_a_library()
{
	void *library = dlopen("./borrower.so", RTLD_LAZY);
	REQUIRE(library);
	((void (*)(void *))dlsym(library, "borrow"))(used(malloc(8 * MIB)));
	dlclose(library);
}

STEP in_child()
{
	used(malloc(4 * MIB));
}

STEP forks()
{
	void *block = used(malloc(8 * MIB));
	if (fork() == 0) {
		free(block);
		in_child();
		_exit(0);
	}
	wait(nullptr);
}

STEP shows_blocks()
{
	feclearexcept(FE_ALL_EXCEPT);
	char *first = (char *)used(malloc(1));
	for (size_t size = 1; size < 100000; size += size / 2 + 1) {
		errno = EDOM;
		char *block = (char *)used(malloc(size));
		REQUIRE(errno == EDOM);
		printf("%td %zu\n", block - first, malloc_usable_size(block));
	}
	REQUIRE(!fetestexcept(FE_ALL_EXCEPT));
}

static std::vector<void *> hoard;

STEP hoards()
{
	hoard.reserve(400000);
	while (hoard.size() < hoard.capacity())
		hoard.push_back(used(malloc(64)));
}

STEP lets_go()
{
	for (void *block : hoard)
		free(block);
}

STEP touches()
{
	memset(used(malloc(200 * MIB)), 1, 200 * MIB);
}

STEP meets()
{
	meet();
}

STEP dies()
{
	raise(SIGKILL);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		((void (*)())dlsym(RTLD_DEFAULT, argv[i]))();
}
