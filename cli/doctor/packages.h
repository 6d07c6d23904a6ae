/* cli/doctor/packages.h: which of the system's packages brought a file. */
#pragma once
#include <stddef.h>

/* Sets packages[i], for the caller to free, where dpkg lists paths[i]. A path may be NULL. */
void debian_packages_find(const char *const *paths, size_t count, char **packages);
