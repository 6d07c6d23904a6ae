#include "attach/maps.h"

#include "attach/mapped_module.h"
#include "common/cleanup.h"
#include "common/os/maps_line.h"
#include "common/os/procfs.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

enum {
	/* The shares of the time that reading may take: without a sign of change, and with one. A
	 * library that takes the place of one of its size gives none. */
	ROUTINE_SHARE = 200,
	PROMPTED_SHARE = 10,
	MAX_GUARD = 1 << 20,
};

static int compare_address(const void *key, const void *element)
{
	uint64_t address = *(const uint64_t *)key;
	const struct region *region = element;
	return address < region->start ? -1 : address >= region->end;
}

#define FIND(array, address)                                                                      \
	((array).count ? bsearch(&(address), (array).items, (array).count, sizeof *(array).items, \
				 compare_address)                                                 \
		       : NULL)

static bool is_stack(const struct maps_line *line, const struct maps_line *below)
{
	bool has_guard = below->end == line->start && below->rights[0] == '-' &&
			 below->end - below->start <= MAX_GUARD;
	return line->rights[1] == 'w' && !line->inode &&
	       (has_guard || strcmp(line->path, "[stack]") == 0);
}

/* One reading of the map. */
struct reading {
	struct layout *layout;
	ARRAY(struct code_mapping) code;
	ARRAY(struct mapped_module) added;
	uint64_t header, header_inode; /* The latest mapping of a file's start. */
	char *header_path;
};

static bool read_module(const struct reading *reading, const struct maps_line *line,
			const struct code_mapping *mapping, struct mapped_module *out)
{
	if (strcmp(line->path, "[vdso]") == 0)
		return mapped_module_read(reading->layout, mapping, line->start, line->path, out);
	if (line->inode && line->inode == reading->header_inode)
		return mapped_module_read(reading->layout, mapping, reading->header, line->path,
					  out);
	return reading->header_path &&
	       mapped_module_read_moved(reading->layout, mapping, reading->header,
					reading->header_path, out);
}

static void take_code(struct reading *reading, const struct maps_line *line)
{
	struct layout *layout = reading->layout;
	struct code_mapping mapping = {
		{ line->start, line->end }, line->inode, line->file_offset, 0
	};
	struct code_mapping *known = FIND(layout->code, line->start);
	struct mapped_module module;
	if (known && memcmp(known, &mapping, offsetof(struct code_mapping, module_start)) == 0) {
		mapping.module_start = known->module_start;
		known->module_start = 0; /* What is left there in the end has gone. */
	} else if (read_module(reading, line, &mapping, &module)) {
		mapping.module_start = module.record->start;
		ARRAY_PUSH(reading->added, module);
	}
	ARRAY_PUSH(reading->code, mapping);
}

static void report_changes(struct reading *reading)
{
	struct layout *layout = reading->layout;
	ARRAY_FOREACH(old, layout->code)
		if (old->module_start && reading->code.count) /* An ended process shows none. */
			record_writer_module_gone(layout->record_writer, old->module_start);
	ARRAY_FOREACH(module, reading->added) {
		record_writer_module(layout->record_writer, module->record, module->file);
		mapped_module_free(module);
	}
	free(reading->added.items);
	free(layout->code.items);
	memcpy(&layout->code, &reading->code, sizeof layout->code);
}

/* An exec or an exit empties the memory that was opened before it. */
static bool is_same_image(const struct layout *layout)
{
	return pread(layout->memory_fd, &(char){ 0 }, 1, 0) != 0;
}

static void read_map(struct layout *layout)
{
	FILE *file = fdopen(procfs_open(layout->pid, "maps"), "r");
	if (!file)
		return;
	duty_cycle_begin(&layout->duty_cycle);
	struct reading reading = { .layout = layout };
	struct maps_line line, below = { 0 };
	AUTO_FREE char *text = NULL;
	layout->stacks.count = 0;
	for (size_t room = 0; getline(&text, &room, file) > 0 && maps_line_parse(text, &line);
	     below = line) {
		uint32_t magic;
		if (line.file_offset == 0 && line.rights[0] == 'r' && line.inode &&
		    (line.rights[2] != 'x' || !reading.header_path ||
		     (pread(layout->memory_fd, &magic, SELFMAG, (off_t)line.start) == SELFMAG &&
		      memcmp(&magic, ELFMAG, SELFMAG) == 0))) {
			reading.header = line.start;
			reading.header_inode = line.inode;
			free(reading.header_path);
			reading.header_path = xstrdup(line.path);
		}
		if (is_stack(&line, &below))
			ARRAY_PUSH(layout->stacks, (struct region){ line.start, line.end });
		if (line.rights[2] == 'x')
			take_code(&reading, &line);
	}
	fclose(file);
	free(reading.header_path);
	if (!is_same_image(layout))
		reading.code.count = 0;
	report_changes(&reading);
	duty_cycle_end(&layout->duty_cycle);
}

/* The pages that are neither data nor stack. Unlike the rest, they seldom change without code. */
static int64_t count_fixed_pages(const struct layout *layout)
{
	enum { TOTAL, DATA = 5 };
	char text[160] = "", *at = text;
	int64_t fields[DATA + 1] = { 0 };
	if (pread(layout->sizes_fd, text, sizeof text - 1, 0) > 0)
		for (size_t i = 0; i < COUNT_OF(fields); i++)
			fields[i] = strtoll(at, &at, 10);
	return fields[TOTAL] - fields[DATA];
}

void layout_open(struct layout *layout, int pid, int memory_fd, struct record_writer *record_writer)
{
	*layout = (struct layout){ .pid = pid,
				   .memory_fd = memory_fd,
				   .record_writer = record_writer,
				   .sizes_fd = procfs_open(pid, "statm") };
	layout->fixed_pages = count_fixed_pages(layout);
	read_map(layout);
	layout->duty_cycle.cost_ns =
		0; /* The first time is no measure, and a loader may be at work. */
}

void layout_close(struct layout *layout)
{
	free(layout->code.items);
	free(layout->stacks.items);
	close_fd(&layout->sizes_fd);
}

void layout_keep_up(struct layout *layout, int64_t now_ns)
{
	int64_t pages = count_fixed_pages(layout);
	if (!duty_cycle_allows(&layout->duty_cycle, now_ns,
			       pages == layout->fixed_pages ? ROUTINE_SHARE : PROMPTED_SHARE))
		return;
	layout->fixed_pages = pages;
	read_map(layout);
}

void layout_expect(struct layout *layout, uint64_t pc)
{
	if (!FIND(layout->code, pc) &&
	    duty_cycle_allows(&layout->duty_cycle, clock_ns(CLOCK_MONOTONIC), 1))
		read_map(layout);
}

uint64_t layout_stack_end(const struct layout *layout, uint64_t sp)
{
	const struct region *stack = FIND(layout->stacks, sp);
	return stack ? stack->end : 0;
}
