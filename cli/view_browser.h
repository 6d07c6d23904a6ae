/* cli/view_browser.h: showing a file in the user's browser. No shell is involved. */
#pragma once
#include "common/error.h"

/* Tries each command of $BROWSER, which colons separate, and then xdg-open. Spaces separate a
 * command's words, and `%s` stands for `path`, which otherwise goes last. */
MUST_CHECK bool browser_open(const char *path, struct error *err);
