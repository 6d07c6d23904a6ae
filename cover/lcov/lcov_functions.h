/* cover/lcov/lcov_functions.h: what lcov needs of a tracefile's functions. Since 2.2 it takes each
 * to reach up to the next, and refuses a file in which one was never called although a line there
 * ran. That is just how a function inside another looks. */
#pragma once
#include "cover/lcov/counts.h"

/* A copy without commas, which would end the name. lcov excuses what has "{lambda(" in its name, so
 * every lambda gets that. A name that has been through here stays as it is. */
char *lcov_function_name(const char *name);

/* The line to write for each function of a sorted file. It is the function's first listed one,
 * unless lcov would refuse that: then it is that of the last called function above, whose alias it
 * becomes. */
unsigned *lcov_function_lines(const struct counts_file *file);

char *lcov_function_signature(const char *name); /* A copy, as people read it. */
