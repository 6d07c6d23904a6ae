/* formats/time_set.h: the times for which some file was recorded. */
#pragma once
#include "formats/profile/profile.h"

typedef ARRAY(struct interval) time_set;

/* Sorts them, and joins those that meet. Returns the time that they cover. */
int64_t time_set_tidy(time_set *times);
/* As the text of a comment, for the caller to free. They must be tidy. */
NEVER_NULL char *time_set_text(const time_set *times);
/* Adds them. False if the text is damaged, or names none. */
bool time_set_parse(const char *text, time_set *times);
