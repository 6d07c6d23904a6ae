/* cover/plan/scope.h: which code is covered. Without patterns, that is the programs of the user's
 * own, less what they take from the system's headers. */
#pragma once
#include "common/memory.h"

struct pattern;

/* Starts zeroed. */
struct choice {
	ARRAY(struct pattern *) only, except;
	bool has_system_headers;
};

/* `pattern` is borrowed. */
MUST_CHECK bool choice_add(struct choice *choice, const char *pattern, bool is_exception,
			   struct error *err);
void choice_free(struct choice *choice);

enum module_role { ROLE_LIBRARY, ROLE_PROGRAM, ROLE_COMMAND };

/* Whether the distribution installed this program or library. */
bool module_is_the_systems(const char *path);

/* False if nothing in the module can be chosen. */
bool choice_has_module(const struct choice *choice, const char *path, enum module_role role);

/* NULL is a part that is not known. */
struct code_place {
	const char *module, *file, *function, *linkage_name;
};

/* False if nothing in the file can be chosen. */
bool choice_has_file(const struct choice *choice, const char *path);
/* For code in a module and a file that passed the tests above. */
bool choice_has_code(const struct choice *choice, struct code_place place);
