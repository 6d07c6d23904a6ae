/* report/html/source.h: what the HTML report holds of a source file. A report gets passed around,
 * so that is only the surroundings of the lines that were sampled. */
#pragma once
#include "report/html/page_data.h"

/* Notes a sampled line, of a function that starts at `start_line`. Either may be 0. */
void html_source_want(struct page_file *file, int64_t line, int64_t start_line);
/* A SourceFile. */
json_t *html_source(struct page_file *file, struct sources *sources);
