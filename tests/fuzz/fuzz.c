#include "tests/fuzz/fuzz.h"

#include "common/text.h"
#include "formats/profile/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
/* The linker's --wrap chooses these names. */
int open_only_file(const char *path, int flags, ...) __asm__("__wrap_open");
int real_open(const char *path, int flags, ...) __asm__("__real_open");

int only_file = -1;
static bool is_in_product;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	is_in_product = true;
	fuzz((struct bytes){ (uint8_t *)data, size });
	is_in_product = false;
	close_fd(&only_file);
	return 0;
}

int open_only_file(const char *path, int flags, ...)
{
	if (!is_in_product)
		return real_open(path, flags, 0600);
	char own_path[32];
	snprintf(own_path, sizeof own_path, "/proc/self/fd/%d", only_file);
	return real_open(own_path, O_RDONLY | O_CLOEXEC);
}

void fuzz_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: ERROR: required: %s\n", file, line, condition);
	abort();
}

void take_bytes(struct bytes *input, void *out, size_t size)
{
	size_t present = MIN(size, input->size);
	memcpy(out, input->data, present);
	memset((char *)out + present, 0, size - present);
	*input = (struct bytes){ input->data + present, input->size - present };
}

uint64_t take_number(struct bytes *input, size_t size)
{
	uint64_t number = 0;
	take_bytes(input, &number, size);
	return number;
}

char *take_line(struct bytes *input)
{
	const uint8_t *end = memchr(input->data, '\n', input->size);
	size_t length = end ? (size_t)(end - input->data) : input->size;
	char *line = xcalloc(length + 1, 1);
	take_bytes(input, line, length + 1);
	line[length] = '\0';
	return line;
}

int file_of(struct bytes content)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	REQUIRE(pwrite(fd, content.data, content.size, 0) == (ssize_t)content.size);
	return fd;
}

void check_error(const struct error *err)
{
	REQUIRE(err->message[0] && memchr(err->message, '\0', sizeof err->message));
}

static void check_sample(const struct profile *profile, const struct sample *sample)
{
	for (uint32_t i = 0; i < sample->depth; i++)
		REQUIRE(sample->stack[i] < profile->locations.count);
	for (uint32_t i = 0; i < sample->label_count; i++)
		REQUIRE(text_is_utf8(sample->labels[i].key) &&
			text_is_utf8(sample->labels[i].text ?: ""));
}

void check_profile(const struct profile *profile)
{
	REQUIRE(profile->default_type < profile->types.count);
	ARRAY_FOREACH(function, profile->functions)
		REQUIRE(text_is_utf8(function->name) && text_is_utf8(function->file));
	ARRAY_FOREACH(location, profile->locations)
		REQUIRE(location->function < profile->functions.count &&
			(location->mapping == PROFILE_NO_MAPPING ||
			 location->mapping < profile->mappings.count));
	ARRAY_FOREACH(sample, profile->samples)
		check_sample(profile, sample);
	for (size_t i = 0; profile->timeline && i < profile->timeline->slices.count; i++) {
		const struct slice *slice = &profile->timeline->slices.items[i];
		REQUIRE(slice->sample < profile->samples.count &&
			interval_length(interval_overlap(slice->when, profile->timeline->whole)) ==
				MAX(interval_length(slice->when), 1));
	}
	for (size_t type = 0; type < profile->types.count; type++) {
		int64_t magnitude = 0;
		ARRAY_FOREACH(sample, profile->samples)
			REQUIRE(add_magnitude(&magnitude, sample->values[type]));
	}
}

struct profile *decode_and_check(decoder *decode, struct bytes input)
{
	struct profile *profile = NULL;
	struct error err = { "" };
	if (decode(input, &profile, &err))
		check_profile(profile);
	else
		check_error(&err);
	return profile;
}
