/* report/data/format.h: the forms in which rows are printed. */
#pragma once

enum output_format { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_CSV };
