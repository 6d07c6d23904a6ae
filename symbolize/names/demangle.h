/* symbolize/names/demangle.h: from a symbol to the names that people read. */
#pragma once
#include <stdbool.h>

/* Owns its strings; see struct source_frame for their meaning. All are NULL if it is unknown. */
struct function_name {
	char *function, *signature, *linkage_name;
};

/* Takes C++, Rust and gfortran symbols. Any other keeps its name, less version and clone suffix. */
struct function_name demangle(const char *symbol);
void function_name_free(struct function_name *name);

/* True for the symbols of C++ and Rust. */
bool is_mangled(const char *symbol);
/* A copy without `@VERSION`, and without what compilers append to a function's clones. */
char *without_suffixes(const char *symbol);
