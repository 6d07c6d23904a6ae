/* report/waiters.h: who waited for a site, in words, for the text and the page. */
#pragma once
#include "report/report.h"

typedef ARRAY(char *) phrase_list;

/* Such as "75.0% by worker at queue.c:20 (mutex lock)", largest first: shares of all the
 * waiting that the site caused. Empty if that is little, or the selection has no waits. */
phrase_list waiter_phrases(const struct report *report, const struct row *site, size_t most);
void phrase_list_free(phrase_list *list);

/* `function (file:line)`. The caller frees it. */
NEVER_NULL char *row_place(const struct row *row);
