/* Readers take a function's inclusive cost to be that of the calls to it. So only the outermost
 * call to each function carries a sample's cost, and recursion counts once. */
#include "formats/other/callgrind.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/text.h"
#include "common/version.h"
#include "formats/profile/address.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define UNKNOWN "???"
#define ROOT_NAME "[all]"
#define OWN_COST UINT32_MAX

struct routine {
	const char *object, *file, *name;
	int64_t start_line;
	const struct sample *last_seen_in;
	bool is_root, is_called;
};

struct cost {
	struct site {
		uint32_t routine, callee; /* The callee may be OWN_COST. */
		int64_t line;
	} site;
	int64_t value, calls;
};

struct writer {
	FILE *out;
	struct key_set routine_numbers, cost_numbers;
	/* Each is spelled out once, and a number after that. */
	struct key_set objects, files, names;
	ARRAY(struct routine) routines;
	ARRAY(struct cost) costs;
	uint32_t *routine_of; /* For each location. */
	uint32_t root, empty_stack;
	bool has_calls;
};

static void writer_free(struct writer *writer)
{
	key_set_free(&writer->routine_numbers);
	key_set_free(&writer->cost_numbers);
	key_set_free(&writer->objects);
	key_set_free(&writer->files);
	key_set_free(&writer->names);
	free(writer->routines.items);
	free(writer->costs.items);
	free(writer->routine_of);
}

/* callgrind_annotate tells functions apart by file and name alone. */
static uint32_t add_routine(struct writer *writer, const char *object,
			    const struct function *function)
{
	const char *identity[] = { function->file, function->name };
	struct key key = key_set_add(&writer->routine_numbers, identity, sizeof identity);
	if (key.is_new)
		ARRAY_PUSH(writer->routines,
			   (struct routine){ .object = object,
					     .file = function->file,
					     .name = function->name,
					     .start_line = MAX(function->start_line, 0) });
	return key.number;
}

static void add_routines(struct writer *writer, const struct profile *profile)
{
	writer->root = add_routine(writer, "", &(struct function){ .name = ROOT_NAME, .file = "" });
	writer->empty_stack =
		add_routine(writer, "", &(struct function){ .name = EMPTY_STACK_NAME, .file = "" });
	writer->routine_of = xcalloc(profile->locations.count, sizeof *writer->routine_of);
	for (size_t i = 0; i < profile->locations.count; i++) {
		const struct location *location = &profile->locations.items[i];
		const char *object = location->mapping == PROFILE_NO_MAPPING
					     ? ""
					     : profile->mappings.items[location->mapping].path;
		writer->routine_of[i] =
			add_routine(writer, object, &profile->functions.items[location->function]);
	}
}

static void add_cost(struct writer *writer, struct site site, int64_t value, int64_t calls)
{
	struct key key = key_set_add(&writer->cost_numbers, &site, sizeof site);
	if (key.is_new)
		ARRAY_PUSH(writer->costs, (struct cost){ site, 0, 0 });
	writer->costs.items[key.number].value += value;
	writer->costs.items[key.number].calls += calls;
}

static void add_sample(struct writer *writer, const struct profile *profile,
		       const struct sample *sample, int64_t value, int64_t calls)
{
	struct site site = { .routine = writer->root };
	for (uint32_t level = MAX(sample->depth, 1); level-- > 0;) {
		site.callee = sample->depth ? writer->routine_of[sample->stack[level]]
					    : writer->empty_stack;
		struct routine *callee = &writer->routines.items[site.callee];
		callee->is_root |= site.routine == writer->root;
		callee->is_called |= site.routine != writer->root;
		add_cost(writer, site, callee->last_seen_in == sample ? 0 : value,
			 level ? 0 : calls);
		callee->last_seen_in = sample;
		site.routine = site.callee;
		site.line = sample->depth ? profile->locations.items[sample->stack[level]].line : 0;
	}
	site.callee = OWN_COST;
	add_cost(writer, site, value, 0);
}

/* A function that starts some stacks and is called in others needs a caller in all of them, and so
 * does one whose calls were counted. */
static bool needs_root(const struct writer *writer)
{
	ARRAY_FOREACH(cost, writer->costs)
		if (cost->site.routine == writer->root && cost->calls)
			return true;
	ARRAY_FOREACH(routine, writer->routines)
		if (routine->is_root && routine->is_called)
			return true;
	return false;
}

static int compare_costs(const void *left, const void *right)
{
	const struct site *a = left, *b = right;
	if (a->routine != b->routine)
		return a->routine < b->routine ? -1 : 1;
	if (a->line != b->line)
		return a->line < b->line ? -1 : 1;
	return (a->callee < b->callee) - (a->callee > b->callee);
}

static void write_name(FILE *out, const char *field, struct key_set *known, const char *name)
{
	struct key key = key_set_add(known, name, strlen(name));
	AUTO_FREE char *safe = key.is_new ? text_for_terminal(*name ? name : UNKNOWN) : NULL;
	fprintf(out, "%s=(%" PRIu32 ")%s%s\n", field, key.number + 1, safe ? " " : "", safe ?: "");
}

static void write_routine(struct writer *writer, const struct routine *routine)
{
	fputc('\n', writer->out);
	write_name(writer->out, "ob", &writer->objects, routine->object);
	write_name(writer->out, "fl", &writer->files, routine->file);
	write_name(writer->out, "fn", &writer->names, routine->name);
}

/* callgrind_annotate shortens a path below the current folder, except after `cfi=`, and then lists
 * the function twice. So that is left out where it may be. */
static void write_call(struct writer *writer, const struct routine *caller,
		       const struct routine *callee, int64_t calls)
{
	if (strcmp(callee->object, caller->object) != 0)
		write_name(writer->out, "cob", &writer->objects, callee->object);
	if (strcmp(callee->file, caller->file) != 0)
		write_name(writer->out, "cfi", &writer->files, callee->file);
	write_name(writer->out, "cfn", &writer->names, callee->name);
	/* Samples do not tell how many calls there were, but readers need at least one. */
	fprintf(writer->out, "calls=%" PRId64 " %" PRId64 "\n", MAX(calls, 1), callee->start_line);
}

static void write_costs(struct writer *writer)
{
	if (writer->costs.count)
		qsort(writer->costs.items, writer->costs.count, sizeof *writer->costs.items,
		      compare_costs);
	bool shows_root = needs_root(writer);
	const struct cost *previous = NULL;
	ARRAY_FOREACH(cost, writer->costs) {
		if (cost->site.routine == writer->root && !shows_root)
			continue;
		/* Such as the outer levels of a recursion, which would add a call that never
		 * was. */
		if (writer->has_calls && cost->site.callee != OWN_COST && !cost->calls &&
		    !cost->value)
			continue;
		const struct routine *routine = &writer->routines.items[cost->site.routine];
		if (!previous || previous->site.routine != cost->site.routine)
			write_routine(writer, routine);
		if (cost->site.callee != OWN_COST)
			write_call(writer, routine, &writer->routines.items[cost->site.callee],
				   cost->calls);
		fprintf(writer->out, "%" PRId64 " %" PRId64 "\n", cost->site.line, cost->value);
		previous = cost;
	}
}

static void write_header(const struct profile *profile, size_t type, int64_t total, FILE *out)
{
	fputs("# callgrind format\nversion: 1\ncreator: sleepy " SLEEPY_VERSION "\n", out);
	if (profile_comment(profile, "command")) {
		AUTO_FREE char *command = text_for_terminal(profile_comment(profile, "command"));
		fprintf(out, "cmd: %s\n", command);
	}
	const struct value_type *event = &profile->types.items[type];
	AUTO_FREE char *word =
		xasprintf("%s%s", isalpha((unsigned char)*event->name) ? "" : "n", event->name);
	for (char *letter = word; *letter; letter++)
		*letter = isalnum((unsigned char)*letter) ? *letter : '_';
	AUTO_FREE char *unit = text_for_terminal(event->unit);
	fprintf(out, "positions: line\nevent: %s : %s (%s)\nevents: %s\nsummary: %" PRId64 "\n",
		word, word, unit, word, total);
}

void callgrind_write(const struct profile *profile, size_t type, FILE *out)
{
	AUTO(writer_free) struct writer writer = { .out = out };
	add_routines(&writer, profile);
	int64_t total = 0;
	size_t calls_type;
	writer.has_calls = profile_find_calls(profile, &calls_type);
	ARRAY_FOREACH(sample, profile->samples) {
		int64_t calls = writer.has_calls ? sample->values[calls_type] : 0;
		if (sample->values[type] || calls)
			add_sample(&writer, profile, sample, sample->values[type], calls);
		total += sample->values[type];
	}
	write_header(profile, type, total, out);
	write_costs(&writer);
}
