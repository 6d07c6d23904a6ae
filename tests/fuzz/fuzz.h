/* What the fuzzers share. Each NAME_fuzzer.c defines fuzz(), and is one program. */
#pragma once
#include "common/cleanup.h"
#include "common/file.h"
#include "formats/profile/profile.h"

void fuzz(struct bytes input);

/* Ends the run as a finding unless the condition holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* These take from the front of the input. What is missing there is zeros. */
void take_bytes(struct bytes *input, void *out, size_t size);
uint64_t take_number(struct bytes *input, size_t size);
char *take_line(struct bytes *input); /* For the caller to free. */

/* A file in memory, for the caller to close. */
int file_of(struct bytes content);
/* No input may name a real file, so the product's open() opens this one whatever the path. While it
 * is -1, as at the start of each run, nothing exists. */
extern int only_file;

/* An error says something. */
void check_error(const struct error *err);

typedef bool decoder(struct bytes content, struct profile **out, struct error *err);
/* What it makes of the input keeps the promises of formats/profile/profile.h. NULL if it is
 * refused. */
struct profile *decode_and_check(decoder *decode, struct bytes input);
void check_profile(const struct profile *profile);
