/* report/text/footer.h: what follows the ranking of sites: the busiest lines, and the gain. */
#pragma once
#include "report/report.h"

/* Only where the rows leave out threads that compute. */
void footer_print_busiest(const struct report *report);
/* Under one of the heap's metrics: the lines that lead by the others. */
void footer_print_heap(const struct report *report);
void footer_print_gain(const struct report *report, const struct row *rows, size_t count);
