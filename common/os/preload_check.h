/* common/os/preload_check.h: why a descendant's own sampler will not report to the tree's
 * collector. */
#pragma once

/* A cause that has been checked, to follow "since"; NULL if it does report, is about to, has left
 * the tree on purpose, or has gone. */
const char *preload_explain_failure(int pid);
