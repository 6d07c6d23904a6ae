#include "daemon/collector/instrument/call_probes.h"

#include "common/cleanup.h"
#include "daemon/collector/aggregate/call_chain.h"

enum { MAX_MODULES = 1 << 14, MAX_SYMBOL = 4096 };
/* A thread fills one probe at a time, so only a false count leaves more than these blank. */
enum { MAX_BLANK_PROBES = 1024 };

struct known_module {
	uint64_t identity;
	struct binary *binary;
	UT_hash_handle hh;
};

struct call_probes {
	int table_fd;
	const struct function_filter *filter;
	struct known_module *modules;
	struct binary *elsewhere; /* For code outside them. */
	bool has_all_modules;
	ARRAY(struct frame *) functions;    /* By probe. */
	ARRAY(uint32_t) unplaced, unjudged; /* Probes. */
};

struct call_probes *call_probes_create(int table_fd, const struct function_filter *filter)
{
	struct call_probes *probes = xcalloc(1, sizeof *probes);
	probes->table_fd = table_fd;
	probes->filter = filter;
	probes->elsewhere = binary_for_generated_code();
	ARRAY_PUSH(probes->functions, NULL);
	return probes;
}

static void free_module(struct known_module *module)
{
	binary_release(module->binary);
	free(module);
}

void call_probes_free(struct call_probes *probes)
{
	HASH_FREE_ALL(probes->modules, free_module);
	binary_release(probes->elsewhere);
	free(probes->functions.items);
	free(probes->unplaced.items);
	free(probes->unjudged.items);
	free(probes);
}

static struct known_module *find_module(const struct call_probes *probes, uint64_t identity)
{
	struct known_module *module;
	HASH_FIND(hh, probes->modules, &identity, sizeof identity, module);
	return module;
}

void call_probes_add_module(struct call_probes *probes, uint64_t identity, struct binary *binary)
{
	if (find_module(probes, identity) || HASH_COUNT(probes->modules) >= MAX_MODULES)
		return;
	struct known_module *module = xcalloc(1, sizeof *module);
	*module = (struct known_module){ .identity = identity, .binary = binary };
	binary_hold(binary);
	HASH_ADD(hh, probes->modules, identity, sizeof identity, module);
}

void call_probes_expect_no_more_modules(struct call_probes *probes)
{
	probes->has_all_modules = true;
}

static struct binary *binary_of(const struct call_probes *probes, struct call_code code)
{
	const struct known_module *module = find_module(probes, code.identity);
	if (module)
		return module->binary;
	return !code.identity || probes->has_all_modules ? probes->elsewhere : NULL;
}

struct frame *call_probes_frame(struct call_probes *probes, struct call_code code)
{
	struct binary *binary = binary_of(probes, code);
	return binary ? binary_frame(binary, code.address) : NULL;
}

/* False if it is blank. The kind comes first, since the rest is complete only once that is set. */
static bool read_probe(int fd, uint32_t index, struct call_probe *probe)
{
	off_t offset = offsetof(struct call_table, probes) + index * sizeof *probe;
	return pread(fd, probe, sizeof probe->kind, offset) == sizeof probe->kind && probe->kind &&
	       pread(fd, probe, sizeof *probe, offset) == sizeof *probe;
}

static struct frame *locate_probe(struct call_probes *probes, struct call_probe probe)
{
	if (probe.kind != CALL_PROBE_IMPORT)
		return call_probes_frame(probes, probe.function);
	char symbol[MAX_SYMBOL] = "";
	struct binary *binary = binary_of(probes, probe.function);
	if (!binary || pread(probes->table_fd, symbol, sizeof symbol - 1,
			     offsetof(struct call_table, names) + probe.name % CALL_NAME_BYTES) < 0)
		return NULL;
	return binary_import_frame(binary, probe.function.address, symbol);
}

static void locate_probes(struct call_probes *probes)
{
	size_t kept = 0, blanks = 0;
	ARRAY_FOREACH(index, probes->unplaced) {
		struct call_probe probe;
		if (blanks < MAX_BLANK_PROBES && read_probe(probes->table_fd, *index, &probe))
			probes->functions.items[*index] = locate_probe(probes, probe);
		else
			blanks++;
		if (!probes->functions.items[*index])
			probes->unplaced.items[kept++] = *index;
		else if (probes->filter)
			ARRAY_PUSH(probes->unjudged, *index);
	}
	probes->unplaced.count = kept;
}

static bool exclude(const struct call_probes *probes, uint32_t index)
{
	return pwrite(probes->table_fd, &(uint8_t){ 1 }, 1,
		      offsetof(struct call_table, excluded) + index) == 1;
}

static void judge_probes(struct call_probes *probes)
{
	size_t kept = 0;
	ARRAY_FOREACH(index, probes->unjudged) {
		const struct frame *function = probes->functions.items[*index];
		if (!function->is_named)
			probes->unjudged.items[kept++] = *index;
		else if (function_filter_excludes(probes->filter, function))
			exclude(probes, *index); /* Failing that, the export leaves it out. */
	}
	probes->unjudged.count = kept;
}

void call_probes_update(struct call_probes *probes, uint32_t count)
{
	while (probes->functions.count < MIN(count, CALL_MAX_PROBES)) {
		ARRAY_PUSH(probes->unplaced, probes->functions.count);
		ARRAY_PUSH(probes->functions, NULL);
	}
	locate_probes(probes);
	judge_probes(probes);
}

struct frame *call_probes_function(const struct call_probes *probes, uint32_t index)
{
	return index < probes->functions.count ? probes->functions.items[index] : NULL;
}
