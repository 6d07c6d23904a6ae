/* cover/plan/scope.h: which code is covered. Without patterns, that is the programs of the user's
 * own, less what they take from the system's headers. */
#pragma once
#include "common/memory.h"

struct pattern;

/* Starts zeroed. */
struct scope {
	ARRAY(struct pattern *) only, except;
	bool has_system_headers;
};

/* `pattern` is borrowed. */
MUST_CHECK bool scope_add(struct scope *scope, const char *pattern, bool is_exception,
			  struct error *err);
void scope_free(struct scope *scope);

enum module_role { ROLE_LIBRARY, ROLE_PROGRAM, ROLE_COMMAND };

/* Whether the distribution installed this program or library. */
bool module_is_the_systems(const char *path);

/* False if nothing in the module can be chosen. */
bool scope_has_module(const struct scope *scope, const char *path, enum module_role role);

/* NULL is a part that is not known. */
struct code_location {
	const char *module, *file, *function, *linkage_name;
};

/* False if nothing in the file can be chosen. */
bool scope_has_file(const struct scope *scope, const char *path);
/* For code in a module and a file that passed the tests above. */
bool scope_has_code(const struct scope *scope, struct code_location location);
