#pragma once
#include <stddef.h>

/* A descriptor of a file with these contents and no name. The caller closes it. */
int memory_file(const void *contents, size_t size);
