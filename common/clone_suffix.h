/* common/clone_suffix.h: what compilers append to the symbols of their copies and parts of a
 * function, such as `.cold` or `.isra.0`. Not for the sampler. */
#pragma once

/* If one starts at `dot`, returns its end; else NULL. `._omp_fn.0` is none: it stands for a
 * function of its own. */
const char *clone_suffix_end(const char *dot);

/* Skips any `.NUMBER`s, by which compilers keep symbols apart. */
const char *skip_suffix_numbers(const char *suffix);
