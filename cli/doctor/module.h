/* cli/doctor/module.h: how much of one ELF file's code Sleepy could name and walk through. */
#pragma once
#include "common/error.h"

enum extent { EXTENT_NONE, EXTENT_SOME, EXTENT_ALL };

struct module_health {
	enum extent symbols; /* SOME: only the exported ones. */
	enum extent lines, unwind_tables;
	bool has_code; /* A library may hold only data. */
	bool has_detached_file;
	struct error problem; /* Empty, or what is damaged or mismatched. */
};

struct module_health module_examine(const char *path);
