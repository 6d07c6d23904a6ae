#include "report/resolve/bias.h"

#include "common/cleanup.h"
#include "formats/profile/address.h"
#include "symbolize/names/demangle.h"

#include <string.h>

enum { PAGE_BYTES = 4096, MOST_FAILED_SEARCHES = 16 /* Each reads the whole module. */ };

struct loads {
	ARRAY(uint64_t) biases; /* Each process has its own. */
	int failed_searches;
};

bool frame_has_name(const struct source_frame *frame, const char *name)
{
	AUTO_FREE char *plain = without_suffixes(name);
	return (frame->function && strcmp(plain, frame->function) == 0) ||
	       (frame->linkage_name && strcmp(plain, frame->linkage_name) == 0);
}

static const Elf64_Phdr *next_code(const struct program_file *file, size_t *index)
{
	const Elf64_Phdr *segment;
	while ((segment = elf_image_segment(file->image, (*index)++)))
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			break;
	return segment;
}

static uint64_t known_bias(const struct program_file *file, const struct loads *loads,
			   uint64_t address)
{
	const Elf64_Phdr *code;
	for (size_t i = 0; (code = next_code(file, &i));)
		ARRAY_FOREACH(bias, loads->biases)
			if (address - *bias - code->p_vaddr < code->p_memsz)
				return *bias;
	return 0;
}

/* A module is loaded by whole pages. 0 unless the function lies at this place in just one. */
static uint64_t search_bias(struct program_file *file, uint64_t address, const char *name)
{
	uint64_t bias = 0;
	size_t found = 0;
	const Elf64_Phdr *code;
	for (size_t i = 0; program_file_module(file) && (code = next_code(file, &i));) {
		uint64_t size = MIN(code->p_memsz, UINT32_MAX);
		for (uint64_t at = (address - code->p_vaddr) % PAGE_BYTES; at < size;
		     at += PAGE_BYTES) {
			struct source_frame frame;
			if (module_lookup(file->module, code->p_vaddr + at, &frame, 1) &&
			    frame_has_name(&frame, name)) {
				bias = address - code->p_vaddr - at;
				found++;
			}
		}
	}
	return found == 1 ? bias : 0;
}

/* NULL unless the location has a file, and its address is of no use there. */
static struct program_file *file_to_search(const struct profile *profile,
					   const struct matches *matches,
					   const struct location *location)
{
	if (location->mapping == PROFILE_NO_MAPPING || location->line)
		return NULL;
	struct program_file *file = matches->of_mapping[location->mapping];
	const struct mapping *mapping = &profile->mappings.items[location->mapping];
	uint64_t elf_addr;
	return file && !mapping->limit &&
			       !program_file_elf_addr(file, mapping, location->address, &elf_addr)
		       ? file
		       : NULL;
}

static void learn_from(struct loads *loads, struct program_file *file, uint64_t address,
		       const char *name)
{
	if (is_address_name(name) || loads->failed_searches == MOST_FAILED_SEARCHES ||
	    known_bias(file, loads, address))
		return;
	uint64_t bias = search_bias(file, address, name);
	if (bias)
		ARRAY_PUSH(loads->biases, bias);
	else
		loads->failed_searches++;
}

uint64_t *biases_find(const struct profile *profile, const struct matches *matches)
{
	uint64_t *biases = xcalloc(profile->locations.count, sizeof *biases);
	AUTO_FREE struct loads *loads = xcalloc(profile->mappings.count, sizeof *loads);
	struct program_file *file;
	ARRAY_FOREACH(location, profile->locations)
		if ((file = file_to_search(profile, matches, location)))
			learn_from(&loads[location->mapping], file, location->address,
				   profile->functions.items[location->function].name);
	ARRAY_FOREACH(location, profile->locations)
		if ((file = file_to_search(profile, matches, location)))
			biases[location - profile->locations.items] =
				known_bias(file, &loads[location->mapping], location->address);
	for (size_t i = 0; i < profile->mappings.count; i++)
		free(loads[i].biases.items);
	return biases;
}
