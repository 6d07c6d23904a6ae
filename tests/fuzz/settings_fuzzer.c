/* The variables that the sampler reads, a line each. */
#include "sampler/sys/settings.c" // NOLINT(bugprone-suspicious-include)
#include "tests/fuzz/fuzz.h"

static ARRAY(char *) variables;

/* These two stand in for sampler/sys/environment.c. */
const char *environment_get(const char *name)
{
	size_t length = strlen(name);
	ARRAY_FOREACH(entry, variables)
		if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
			return (*entry)[length + 1] ? *entry + length + 1 : NULL;
	return NULL;
}

bool environment_has(const char *name)
{
	return environment_get(name);
}

void fuzz(struct bytes input)
{
	while (input.size)
		ARRAY_PUSH(variables, take_line(&input));
	settings = (struct settings){ 0 };
	struct error err = { "" };
	if (settings_read(true, &err))
		REQUIRE(settings.period_ns > 0 && settings.strings_size <= sizeof settings.strings);
	else
		check_error(&err);
	while (variables.count)
		free(variables.items[--variables.count]);
}
