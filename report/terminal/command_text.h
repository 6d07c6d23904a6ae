/* report/terminal/command_text.h: command lines that fit a column, and can still be told apart. */
#pragma once
#include "report/terminal/terminal.h"

/* Replaces those that are wider than `columns`, and frees them. First go the program's folder, and
 * the words that most of the others have too. The name of a source file goes last. */
void commands_shorten(const struct terminal *terminal, char **commands, size_t count, int columns);
