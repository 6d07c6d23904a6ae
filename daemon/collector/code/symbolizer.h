/* daemon/collector/code/symbolizer.h: gives places their names while the program runs. The
 * symboliser works in a child process, so that slow or damaged debug information can neither hold
 * up nor kill the collector. */
#pragma once
#include "daemon/collector/code/binary.h"

/* Hands the worker its next batch, if it is free. Unless `urgent`, places gather for a moment
 * first. Every place gets `named` in the end, if only with no names. */
void namer_feed(bool urgent);
/* Called after each batch. */
void namer_set_listener(void (*on_progress)(void));

void namer_forget(const struct binary *binary);
void namer_stop(void);
