/* daemon/service/config/secret.h: tokens and passwords. No message ever holds one. */
#pragma once
#include "common/error.h"

/* Reads a file of one line, and leaves out the white space around it. The caller frees *out. */
MUST_CHECK bool secret_read(const char *path, char **out, struct error *err);

/* How long this takes depends on the length of `guess` alone. `secret` is not empty. */
bool secret_equals(const char *secret, const char *guess);
