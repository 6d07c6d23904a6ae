/* symbolize/names/source_path.h: one spelling for a source file, however a unit refers to it. */
#pragma once

/* `name` is as libdw gives it; `directory` is where the unit was compiled, or NULL. The result,
 * which the caller frees, has no `.` and as few `..` as can be. */
char *source_path(const char *directory, const char *name);
