/* A function's instructions with their time, each run of them under its line of source. */
#include "common/cleanup.h"
#include "common/text.h"
#include "report/asm/annotate_binary.h"
#include "report/asm/annotate_decode.h"
#include "report/text/annotate.h"

#include <inttypes.h>
#include <string.h>

/* The function's code in one binary. Where it was inlined, that is its callers' code. */
struct listing {
	uint32_t mapping;
	struct program_file *file;
	instructions code; /* In order. */
	struct cost *costs;
};

typedef ARRAY(struct listing) listings;

static void listings_free(listings *all)
{
	ARRAY_FOREACH(listing, *all) {
		program_file_close(listing->file);
		instructions_free(&listing->code);
		free(listing->costs);
	}
	free(all->items);
}

static int compare_with_instruction(const void *address, const void *item)
{
	uint64_t elf_addr = *(const uint64_t *)address;
	const struct instruction *instruction = item;
	return elf_addr < instruction->elf_addr
		       ? -1
		       : elf_addr - instruction->elf_addr >= instruction->size;
}

static int compare_instructions(const void *left, const void *right)
{
	const struct instruction *a = left, *b = right;
	return (a->elf_addr > b->elf_addr) - (a->elf_addr < b->elf_addr);
}

/* A caller's address is the last byte of its call. */
static const struct instruction *instruction_at(const instructions *code, uint64_t elf_addr)
{
	return code->count ? bsearch(&elf_addr, code->items, code->count, sizeof *code->items,
				     compare_with_instruction)
			   : NULL;
}

static bool fill_listing(const struct annotate_view *view,
			 const struct annotated_function *function, struct listing *listing,
			 struct error *err)
{
	const struct profile *profile = view->report->profile;
	if (!open_recorded_binary(view->options, profile, listing->mapping, &listing->file, err))
		return false;
	AUTO_FREE uint64_t *addresses = xcalloc(function->locations.count, sizeof *addresses);
	for (size_t i = 0; i < function->locations.count; i++) {
		const struct location *location =
			&profile->locations.items[function->locations.items[i]];
		if (location->mapping != listing->mapping)
			continue;
		if (!program_file_elf_addr(listing->file,
					   &profile->mappings.items[listing->mapping],
					   location->address, &addresses[i]))
			return error_set(err, "the profile's addresses are not in the code of %s",
					 listing->file->path);
		if (instruction_at(&listing->code, addresses[i]))
			continue;
		if (!decode_function(listing->file, addresses[i], &listing->code, err))
			return false;
		qsort(listing->code.items, listing->code.count, sizeof *listing->code.items,
		      compare_instructions);
	}

	AUTO_FREE uint32_t *group_of = xcalloc(profile->locations.count, sizeof *group_of);
	for (size_t i = 0; i < profile->locations.count; i++)
		group_of[i] = NO_GROUP;
	for (size_t i = 0; i < function->locations.count; i++) {
		const struct instruction *found = instruction_at(&listing->code, addresses[i]);
		if (addresses[i] && found)
			group_of[function->locations.items[i]] = found - listing->code.items;
	}
	listing->costs = costs_of_groups(profile, &view->report->metric, group_of,
					 listing->code.count, SELF_OF_INSTRUCTION);
	return true;
}

static bool make_listings(const struct annotate_view *view,
			  const struct annotated_function *function, listings *all,
			  struct error *err)
{
	const struct profile *profile = view->report->profile;
	AUTO_FREE bool *is_listed = xcalloc(profile->mappings.count, sizeof *is_listed);
	ARRAY_FOREACH(index, function->locations) {
		const struct location *location = &profile->locations.items[*index];
		if (location->mapping == PROFILE_NO_MAPPING || !location->address)
			return error_set(err, "the profile does not say where in a binary it is");
		if (is_listed[location->mapping])
			continue;
		is_listed[location->mapping] = true;
		ARRAY_PUSH(*all, (struct listing){ .mapping = location->mapping });
		if (!fill_listing(view, function, &all->items[all->count - 1], err))
			return false;
	}
	return true;
}

/* Where an instruction comes from. */
struct origin {
	const char *host; /* The real function that holds it, or "". */
	const char *file;
	int64_t line;
	bool is_foreign; /* The host's own code, around an inlined copy of the function. */
};

static bool is_frame_of(const struct source_frame *frame, const struct annotated_function *function)
{
	return strcmp(frame->function, function->name) == 0 ||
	       (frame->signature && strcmp(frame->signature, function->name) == 0);
}

static struct origin origin_of(struct program_file *file, uint64_t elf_addr,
			       const struct annotated_function *function)
{
	struct source_frame frames[MOST_INLINED];
	struct module *module = program_file_module(file);
	size_t count = module ? module_lookup(module, elf_addr, frames, MOST_INLINED) : 0;
	if (!count)
		return (struct origin){ .host = "", .file = "" };
	size_t at = 0;
	while (at + 1 < count && !is_frame_of(&frames[at], function))
		at++;
	return (struct origin){
		.host = is_frame_of(&frames[count - 1], function) ? "" : frames[count - 1].function,
		.file = frames[at].file ?: "",
		.line = frames[at].line,
		.is_foreign = !is_frame_of(&frames[at], function),
	};
}

static void print_origin(const struct annotate_view *view, const struct origin *origin,
			 const struct origin *previous)
{
	if (*origin->host && strcmp(origin->host, previous->host) != 0) {
		AUTO_FREE char *note = xasprintf("in %s:", origin->host);
		annotate_row(view, (struct cost){ 0 }, "", note, STYLE_BOLD);
	}
	if (!origin->line ||
	    (origin->line == previous->line && strcmp(origin->file, previous->file) == 0))
		return;
	const char *text = sources_line(view->report->sources, origin->file, origin->line) ?: "";
	AUTO_FREE char *note =
		xasprintf("%s:%" PRId64 "%s%s", text_base_name(origin->file), origin->line,
			  *text ? "  " : "", text + strspn(text, " \t"));
	annotate_row(view, (struct cost){ 0 }, "", note, STYLE_POSITION);
}

/* For each instruction, whether one with time is at most `context` away. */
static bool *near_costs(const struct listing *listing, size_t context)
{
	size_t count = listing->code.count;
	bool *is_near = xcalloc(count, sizeof *is_near);
	for (size_t i = 0, next = 0; i < count; i++)
		if (cost_shows(listing->costs[i]))
			for (next = MAX(next, i - MIN(i, context));
			     next < count && (next <= i || next - i <= context); next++)
				is_near[next] = true;
	return is_near;
}

static void print_listing(const struct annotate_view *view,
			  const struct annotated_function *function, const struct listing *listing)
{
	AUTO_FREE char *title = xasprintf("code in %s", listing->file->path);
	annotate_column_titles(view, title);
	AUTO_FREE bool *is_near = near_costs(listing, annotate_context(view, listing->code.count));
	struct origin previous = { .host = "", .file = "" };
	bool was_shown = true;
	for (size_t i = 0; i < listing->code.count; i++) {
		const struct instruction *instruction = &listing->code.items[i];
		struct origin origin =
			is_near[i] ? origin_of(listing->file, instruction->elf_addr, function)
				   : previous;
		bool is_shown = cost_shows(listing->costs[i]) || (is_near[i] && !origin.is_foreign);
		if (is_shown) {
			print_origin(view, &origin, &previous);
			AUTO_FREE char *address =
				xasprintf("%8" PRIx64 "  ", instruction->elf_addr);
			annotate_row(view, listing->costs[i], address, instruction->text,
				     STYLE_PLAIN);
			previous = origin;
		} else if (was_shown) {
			annotate_gap(view);
		}
		was_shown = is_shown;
	}
}

bool annotate_assembly(const struct annotate_view *view, const struct annotated_function *function,
		       struct error *err)
{
	AUTO(listings_free) listings all = { 0 };
	if (!make_listings(view, function, &all, err))
		return error_prefix(err, "cannot show the instructions of %s", function->name);
	annotate_heading(view, function);
	ARRAY_FOREACH(listing, all)
		print_listing(view, function, listing);
	return true;
}
