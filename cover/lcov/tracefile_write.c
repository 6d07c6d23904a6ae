#include "common/cleanup.h"
#include "common/file.h"
#include "common/memory.h"
#include "cover/lcov/lcov_functions.h"
#include "cover/lcov/tracefile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/file.h>

static void print_start(FILE *out, const struct counts_file *file, const unsigned *line)
{
	fputs("TN:", out);
	COUNTS_FOREACH(function, file->functions) {
		if (function->line == *line++)
			fprintf(out, ",%u", function->last_line);
		else
			fprintf(out, ",%u-%u", function->line, function->last_line);
	}
	fprintf(out, "\nSF:%s\n", file->path);
}

static void print_functions(FILE *out, const struct counts_file *file, const unsigned *line)
{
	unsigned called = 0;
	COUNTS_FOREACH(function, file->functions)
		fprintf(out, "FN:%u,%s\n", *line++, function->name);
	COUNTS_FOREACH(function, file->functions) {
		fprintf(out, "FNDA:%" PRIu64 ",%s\n", function->hits, function->name);
		called += function->hits > 0;
	}
	fprintf(out, "FNF:%u\nFNH:%u\n", HASH_COUNT(file->functions), called);
}

static void print_branches(FILE *out, const struct counts_file *file)
{
	unsigned taken = 0;
	COUNTS_FOREACH(branch, file->branches) {
		if (branch->was_reached)
			fprintf(out, "BRDA:%s,%" PRIu64 "\n", branch->location, branch->hits);
		else
			fprintf(out, "BRDA:%s,-\n", branch->location);
		taken += branch->hits > 0;
	}
	if (file->branches)
		fprintf(out, "BRF:%u\nBRH:%u\n", HASH_COUNT(file->branches), taken);
}

static void print_conditions(FILE *out, const struct counts_file *file)
{
	unsigned shown = 0;
	COUNTS_FOREACH(condition, file->conditions) {
		const char *rest = condition->location;
		for (int field = 0; field < TRACEFILE_FIELDS_BEFORE_HITS; field++)
			rest = strchr(rest, ',') + 1;
		fprintf(out, "MCDC:%.*s%" PRIu64 ",%s\n", (int)(rest - condition->location),
			condition->location, condition->hits, rest);
		shown += condition->hits > 0;
	}
	if (file->conditions)
		fprintf(out, "MCF:%u\nMCH:%u\n", HASH_COUNT(file->conditions), shown);
}

static void print_lines(FILE *out, const struct counts_file *file)
{
	unsigned ran = 0;
	COUNTS_FOREACH(line, file->lines) {
		fprintf(out, "DA:%u,%" PRIu64 "\n", line->number, line->hits);
		ran += line->hits > 0;
	}
	fprintf(out, "LF:%u\nLH:%u\n", HASH_COUNT(file->lines), ran);
}

void tracefile_print(FILE *out, struct counts *counts)
{
	counts_sort(counts);
	COUNTS_FOREACH(file, counts->files) {
		AUTO_FREE unsigned *function_lines = lcov_function_lines(file);
		print_start(out, file, function_lines);
		print_functions(out, file, function_lines);
		print_branches(out, file);
		print_conditions(out, file);
		print_lines(out, file);
		fputs("end_of_record\n", out);
	}
}

bool tracefile_write(const char *path, struct counts *counts, struct error *err)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	if (out)
		tracefile_print(out, counts);
	if (!out || fclose(out) != 0)
		return error_from_errno(err, errno, "cannot write %s", path);
	return file_write(path, (struct bytes){ (uint8_t *)text, size }, FILE_SHARED, err);
}

/* The folder is locked, since writing replaces the file. */
static int lock_folder_of(const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL) ?: xstrdup(path);
	int fd = open(dirname(real), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0)
		TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
	return fd;
}

bool tracefile_update(const char *path, struct counts *counts, enum counts_rule rule,
		      struct error *err)
{
	int lock = lock_folder_of(path);
	AUTO(counts_free) struct counts earlier = { 0 };
	bool is_done = tracefile_read_if_there(path, &earlier, err);
	if (is_done) {
		counts_merge(counts, &earlier, rule);
		is_done = tracefile_write(path, counts, err);
	}
	close_fd(&lock);
	return is_done;
}
