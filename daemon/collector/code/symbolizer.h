/* daemon/collector/code/symbolizer.h: gives frames their names while the program runs. The
 * symbolizer works in a child process, so that slow or damaged debug information can neither hold
 * up nor kill the collector. */
#pragma once
#include "daemon/collector/code/binary.h"

/* Hands the worker its next batch, if it is free. Unless `urgent`, frames gather for a moment
 * first. Every frame gets `is_named` in the end, if only with no names. */
void symbolizer_send_batch(bool urgent);
/* Called after each batch. */
void symbolizer_set_listener(void (*on_progress)(void));

void symbolizer_forget(const struct binary *binary);
void symbolizer_stop(void);
