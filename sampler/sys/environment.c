#include "sampler/sys/environment.h"

#include "sampler/sys/glibc.h"
#include "sampler/sys/kernel.h"
#include "sampler/sys/own_memory.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool environment_entry_sets(const char *entry, const char *name)
{
	for (; *name && *name != '='; name++, entry++)
		if (*name != *entry)
			return false;
	return *entry == '=';
}

static char **find(const char *name)
{
	char **entry = environ;
	while (entry && *entry && !environment_entry_sets(*entry, name))
		entry++;
	return entry;
}

const char *environment_get(const char *name)
{
	char **entry = find(name);
	const char *value = entry && *entry ? *entry + strlen(name) + 1 : "";
	return *value ? value : NULL;
}

bool environment_has(const char *name)
{
	char **entry = find(name);
	return entry && *entry;
}

/* The size of the auxiliary vector, if it lies behind the array that ends at `end`. */
static size_t vector_size_after(char **end)
{
	long *first = __libc_stack_end;
	if (environ != (char **)first + first[0] + 2)
		return 0;
	const Elf64_auxv_t *vector = (const void *)(end + 1), *entry = vector;
	while (entry->a_type != AT_NULL)
		entry++;
	return (entry + 1 - vector) * sizeof *entry;
}

void environment_put(char *assignment)
{
	char **slot = find(assignment);
	if (!slot)
		return;
	if (*slot) {
		*slot = assignment;
		return;
	}
	/* Some programs look for the auxiliary vector behind main's third argument. */
	size_t count = slot - environ, vector_size = vector_size_after(slot);
	char **longer = own_map((count + 2) * sizeof *longer + vector_size,
				MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (!longer)
		return;
	memcpy(longer, environ, count * sizeof *longer);
	longer[count] = assignment;
	memcpy(longer + count + 2, slot + 1, vector_size);
	environ = longer;
}

bool environment_copy(const char *name, char *out, size_t size, struct error *err)
{
	const char *value = environment_get(name) ?: "";
	if (strlen(value) >= size)
		return error_set(err, "%s is longer than %zu bytes", name, size - 1);
	memcpy(out, value, strlen(value) + 1);
	return true;
}
