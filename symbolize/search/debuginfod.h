/* symbolize/search/debuginfod.h: downloads debug files, if the user has set DEBUGINFOD_URLS. */
#pragma once
#include "symbolize/elf/elf_file.h"

/* Blocks on the network. Returns a descriptor and sets *path, both for the caller to release, or
 * returns -1. A server that merely lacks the file is no problem. */
int debuginfod_fetch(struct elf_bytes build_id, char **path, struct error *problem);
