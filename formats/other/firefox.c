#include "formats/other/firefox.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "common/version.h"
#include "formats/other/json_text.h"
#include "formats/profile/address.h"
#include "formats/profile/labels.h"
#include "formats/profile/placement.h"

#include <inttypes.h>
#include <string.h>

/* A track's graph is drawn from samples, so a long piece is many: at most so many in the whole. */
enum { MOST_POINTS = 2000 };
enum { NONE = -1 };

/* The first is the default. The others are in the order of enum activity. */
static const struct {
	const char *name, *colour;
} categories[] = {
	{ "Other", "grey" },
	{ "Computing", "orange" },
	{ "Waiting for a CPU", "red" },
	{ "Blocked", "lightblue" },
};

typedef ARRAY(int64_t) column;

/* In this version each thread has tables of its own. */
struct tables {
	const struct profile *profile;
	struct key_set string_keys, function_keys, frame_keys, stack_keys, sample_keys;
	ARRAY(const char *) strings;
	column function_names, function_files, function_lines;
	column frame_functions, frame_lines, frame_categories;
	column stack_frames, stack_prefixes, stack_categories;
	column stack_of_sample;
	column stacks, times_ns, weights, cpu_deltas_ns;
};

static void tables_free(struct tables *tables)
{
	struct key_set *sets[] = { &tables->string_keys, &tables->function_keys,
				   &tables->frame_keys, &tables->stack_keys, &tables->sample_keys };
	column *columns[] = { &tables->function_names,	 &tables->function_files,
			      &tables->function_lines,	 &tables->frame_functions,
			      &tables->frame_lines,	 &tables->frame_categories,
			      &tables->stack_frames,	 &tables->stack_prefixes,
			      &tables->stack_categories, &tables->stack_of_sample,
			      &tables->stacks,		 &tables->times_ns,
			      &tables->weights,		 &tables->cpu_deltas_ns };
	for (size_t i = 0; i < COUNT_OF(sets); i++)
		key_set_free(sets[i]);
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		free(columns[i]->items);
	free(tables->strings.items);
}

static int64_t add_string(struct tables *tables, const char *text)
{
	struct key key = key_set_add(&tables->string_keys, &text, sizeof text);
	if (key.is_new)
		ARRAY_PUSH(tables->strings, text);
	return key.number;
}

static int64_t add_function(struct tables *tables, const struct function *function)
{
	const char *identity[] = { function->name, function->file };
	struct key key = key_set_add(&tables->function_keys, identity, sizeof identity);
	if (key.is_new) {
		ARRAY_PUSH(tables->function_names, add_string(tables, function->name));
		ARRAY_PUSH(tables->function_files,
			   *function->file ? add_string(tables, function->file) : NONE);
		ARRAY_PUSH(tables->function_lines,
			   function->start_line > 0 ? function->start_line : NONE);
	}
	return key.number;
}

static int64_t add_node(struct tables *tables, int64_t prefix, const struct function *function,
			int64_t line, int64_t category)
{
	int64_t frame[] = { add_function(tables, function), line > 0 ? line : NONE, category };
	struct key key = key_set_add(&tables->frame_keys, frame, sizeof frame);
	if (key.is_new) {
		ARRAY_PUSH(tables->frame_functions, frame[0]);
		ARRAY_PUSH(tables->frame_lines, frame[1]);
		ARRAY_PUSH(tables->frame_categories, category);
	}
	int64_t node[] = { prefix, key.number };
	key = key_set_add(&tables->stack_keys, node, sizeof node);
	if (key.is_new) {
		ARRAY_PUSH(tables->stack_prefixes, prefix);
		ARRAY_PUSH(tables->stack_frames, node[1]);
		ARRAY_PUSH(tables->stack_categories, MAX(category, 0));
	}
	return key.number;
}

/* The leaf has the sample's category. */
static int64_t add_stack(struct tables *tables, uint32_t index)
{
	const struct profile *profile = tables->profile;
	struct key key = key_set_add(&tables->sample_keys, &index, sizeof index);
	if (key.number < tables->stack_of_sample.count)
		return tables->stack_of_sample.items[key.number];
	const struct sample *sample = &profile->samples.items[index];
	int64_t node = NONE, category = 1 + sample_activity(sample);
	for (uint32_t level = sample->depth; level-- > 0;) {
		const struct location *location = &profile->locations.items[sample->stack[level]];
		node = add_node(tables, node, &profile->functions.items[location->function],
				location->line, level ? NONE : category);
	}
	if (!sample->depth)
		node = add_node(tables, NONE,
				&(struct function){ .name = EMPTY_STACK_NAME, .file = "" }, 0,
				category);
	ARRAY_PUSH(tables->stack_of_sample, node);
	return node;
}

static int64_t spacing_of(const struct timeline *timeline)
{
	return MAX(timeline->period_ns, interval_length(timeline->whole) / MOST_POINTS);
}

struct point {
	int64_t time_ns, stack, weight, cpu_ns;
};

static int earlier_first(const void *left, const void *right)
{
	const struct point *a = left, *b = right;
	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns)
		       ?: (a->weight > b->weight) - (a->weight < b->weight);
}

static void add_samples(struct tables *tables, const struct piece *first, const struct piece *end,
			int64_t unit_ns)
{
	const struct timeline *timeline = tables->profile->timeline;
	ARRAY(struct point) points = { 0 };
	for (const struct piece *piece = first; piece < end; piece++) {
		int64_t length_ns = interval_length(piece->when),
			stack = add_stack(tables, piece->sample);
		/* One that is spread thinly over a long time is worth few. */
		int64_t most_ns = unit_ns && piece->value < INT64_MAX / unit_ns
					  ? piece->value * unit_ns
					  : INT64_MAX;
		int64_t count =
			MAX(1, MIN(MIN(length_ns, most_ns) / spacing_of(timeline), piece->value));
		bool is_running = sample_activity(&tables->profile->samples.items[piece->sample]) ==
				  ACTIVITY_RUNNING;
		int64_t cpu_ns = is_running ? MIN(length_ns, most_ns) : 0;
		for (int64_t i = 0; i < count; i++)
			ARRAY_PUSH(points,
				   (struct point){
					   piece->when.start_ns - timeline->origin_ns +
						   length_ns / count * i,
					   stack, piece->value / count + (i < piece->value % count),
					   cpu_ns / count });
	}
	if (points.items)
		qsort(points.items, points.count, sizeof *points.items, earlier_first);
	ARRAY_FOREACH(point, points) {
		ARRAY_PUSH(tables->stacks, point->stack);
		ARRAY_PUSH(tables->times_ns, point->time_ns);
		ARRAY_PUSH(tables->weights, point->weight);
		ARRAY_PUSH(tables->cpu_deltas_ns, point > points.items ? point[-1].cpu_ns : 0);
	}
	free(points.items);
}

/* With a scale, the numbers are reals. NONE is null. */
static void print_column(const char *key, column numbers, double scale, FILE *out)
{
	fprintf(out, ",\"%s\":[", key);
	for (size_t i = 0; i < numbers.count; i++) {
		fputs(i ? "," : "", out);
		if (numbers.items[i] == NONE)
			fputs("null", out);
		else if (scale)
			fprintf(out, "%.15g", (double)numbers.items[i] * scale);
		else
			fprintf(out, "%" PRId64, numbers.items[i]);
	}
	fputc(']', out);
}

static void print_constant(const char *key, const char *value, size_t count, FILE *out)
{
	fprintf(out, ",\"%s\":[", key);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s%s", i ? "," : "", value);
	fputc(']', out);
}

static void begin_table(const char *key, size_t length, FILE *out)
{
	fprintf(out, ",\n\"%s\":{\"length\":%zu", key, length);
}

static void print_code_tables(const struct tables *tables, FILE *out)
{
	size_t count = tables->stack_frames.count;
	begin_table("stackTable", count, out);
	print_column("frame", tables->stack_frames, 0, out);
	print_column("prefix", tables->stack_prefixes, 0, out);
	print_column("category", tables->stack_categories, 0, out);
	print_constant("subcategory", "0", count, out);
	fputc('}', out);

	begin_table("frameTable", count = tables->frame_functions.count, out);
	print_column("func", tables->frame_functions, 0, out);
	print_column("line", tables->frame_lines, 0, out);
	print_column("category", tables->frame_categories, 0, out);
	static const char *const of_frames[][2] = {
		{ "address", "-1" },	     { "inlineDepth", "0" },
		{ "subcategory", "0" },	     { "nativeSymbol", "null" },
		{ "innerWindowID", "null" }, { "implementation", "null" },
		{ "column", "null" },
	};
	for (size_t i = 0; i < COUNT_OF(of_frames); i++)
		print_constant(of_frames[i][0], of_frames[i][1], count, out);
	fputc('}', out);

	begin_table("funcTable", count = tables->function_names.count, out);
	print_column("name", tables->function_names, 0, out);
	print_column("fileName", tables->function_files, 0, out);
	print_column("lineNumber", tables->function_lines, 0, out);
	static const char *const of_functions[][2] = {
		{ "isJS", "false" },
		{ "relevantForJS", "false" },
		{ "resource", "-1" },
		{ "columnNumber", "null" },
	};
	for (size_t i = 0; i < COUNT_OF(of_functions); i++)
		print_constant(of_functions[i][0], of_functions[i][1], count, out);
	fputs("},\n\"stringArray\":[", out);
	for (size_t i = 0; i < tables->strings.count; i++) {
		fputs(i ? "," : "", out);
		json_print_string(tables->strings.items[i], out);
	}
	fputs("],\n\"resourceTable\":{\"length\":0,\"lib\":[],\"name\":[],\"host\":[],\"type\":[]},"
	      "\"nativeSymbols\":{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],"
	      "\"functionSize\":[]},"
	      "\"markers\":{\"length\":0,\"category\":[],\"data\":[],\"endTime\":[],\"name\":[],"
	      "\"phase\":[],\"startTime\":[]}",
	      out);
}

static double milliseconds(int64_t time_ns)
{
	return (double)time_ns / MILLISECOND_NS;
}

static void print_identity(const struct profile *profile, const struct piece *first,
			   const struct piece *end, FILE *out)
{
	struct interval life = { 0 };
	const struct piece *largest = first;
	for (const struct piece *piece = first; piece < end; piece++) {
		life = interval_hull(life, piece->when);
		largest = piece->value > largest->value ? piece : largest;
	}
	const struct sample *sample = &profile->samples.items[largest->sample];
	struct entity thread = sample_thread(sample), process = sample_process(sample);
	int64_t tid = thread.id ?: first->track + 1, pid = process.id ?: tid,
		origin_ns = profile->timeline->origin_ns;
	AUTO_FREE char *pid_text = xasprintf("%" PRId64, pid);
	json_t *identity = json_pack(
		"{ss ss ss sb ss sI sf sf sf sn s[]}", "name", *thread.name ? thread.name : "all",
		"processName", sample_command(sample), "processType", "default", "isMainThread",
		tid == pid, "pid", pid_text, "tid", (json_int_t)tid, "registerTime",
		milliseconds(life.start_ns - origin_ns), "unregisterTime",
		milliseconds(life.end_ns - origin_ns), "processStartupTime", 0.0,
		"processShutdownTime", "pausedRanges");
	json_dumpf(identity, out, JSON_COMPACT | JSON_EMBED);
	json_decref(identity);
}

static void print_thread(const struct profile *profile, size_t type, const struct piece *first,
			 const struct piece *end, FILE *out)
{
	AUTO(tables_free) struct tables tables = { .profile = profile };
	const char *unit = profile->types.items[type].unit;
	add_samples(&tables, first, end, unit_nanoseconds(unit));
	fputc('{', out);
	print_identity(profile, first, end, out);
	begin_table("samples", tables.stacks.count, out);
	fprintf(out, ",\"weightType\":\"%s\"",
		unit_nanoseconds(unit)	     ? "tracing-ms"
		: strcmp(unit, "bytes") == 0 ? "bytes"
					     : "samples");
	print_column("stack", tables.stacks, 0, out);
	print_column("time", tables.times_ns, milliseconds(1), out);
	print_column("threadCPUDelta", tables.cpu_deltas_ns, 0, out);
	print_column("weight", tables.weights, milliseconds(unit_nanoseconds(unit)), out);
	fputc('}', out);
	print_code_tables(&tables, out);
	fputc('}', out);
}

static json_t *meta_of(const struct profile *profile)
{
	const struct timeline *timeline = profile->timeline;
	json_t *list = json_array();
	for (size_t i = 0; i < COUNT_OF(categories); i++)
		json_array_append_new(list,
				      json_pack("{ss ss s[s]}", "name", categories[i].name, "color",
						categories[i].colour, "subcategories", "Other"));
	return json_pack(
		"{si si sf sf sf sf si si ss ss sb sb sb sb so s[] s{ssssss}}", "version", 30,
		"preprocessedProfileVersion", 49, "interval", milliseconds(spacing_of(timeline)),
		"startTime", milliseconds(timeline->origin_ns), "profilingStartTime",
		milliseconds(timeline->whole.start_ns - timeline->origin_ns), "profilingEndTime",
		milliseconds(timeline->whole.end_ns - timeline->origin_ns), "processType", 0,
		"stackwalk", 1, "product", profile_comment(profile, "command") ?: "Sleepy",
		"importedFrom", "Sleepy " SLEEPY_VERSION, "symbolicated", true,
		"symbolicationNotSupported", true, "usesOnlyOneStackType", true,
		"sourceCodeIsNotOnSearchfox", true, "categories", list, "markerSchema",
		"sampleUnits", "time", "ms", "eventDelay", "ms", "threadCPUDelta", "ns");
}

void firefox_write(const struct profile *profile, size_t type, FILE *out)
{
	piece_list pieces = placement_pieces(profile, type);
	fputs("{\"meta\":", out);
	json_print(meta_of(profile), out);
	fputs(",\n\"libs\":[],\"threads\":[\n", out);
	for (size_t first = 0, end; first < pieces.count; first = end) {
		for (end = first;
		     end < pieces.count && pieces.items[end].track == pieces.items[first].track;)
			end++;
		fputs(first ? ",\n" : "", out);
		print_thread(profile, type, pieces.items + first, pieces.items + end, out);
	}
	fputs("]}\n", out);
	free(pieces.items);
}
