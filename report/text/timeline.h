/* report/text/timeline.h: the text of `sleepy timeline`. */
#pragma once
#include "report/data/timeline.h"

void timeline_print_text(const struct timeline_view *view);
